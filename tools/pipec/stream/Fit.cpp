#include "tools/pipec/stream/Fit.h"

#include <cmath>

#include "runtime/cuda/CopyQueue.h"
#include "runtime/host/Resources.h"
#include "tools/data/values/Layout.h"
#include "tools/pipec/stream/Size.h"

namespace pipec::stream {
namespace {

/// With no limit, inputs below this are not worth asking the system how much memory is free.
constexpr size_t kSmallBytes = size_t{16} << 20;

}  // namespace

Extent::Extent(const cli::Input& input) : input_(&input), isArray_(data::Layout(input.declared.type).isArray()) {
  const data::Survey survey =
      input.reading([&] { return isArray_ ? input.reader->survey() : data::Survey{.sample = input.reader->whole()}; });
  inPlace_ = survey.inPlace;
  items_ = survey.items;
  sample_ = split::sizesOf(survey.sample);
}

split::Sizes Extent::sizes(int64_t items) const {
  if (!isArray_ || sample_[0] == 0) return sample_;
  const double scale = static_cast<double>(std::min(items, items_)) / static_cast<double>(sample_[0]);
  // A column of offsets has one to start with.
  split::Sizes sizes = split::evenSizes(input_->declared.type, 0, 0);
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] += std::llround(scale * static_cast<double>(sample_[i] - sizes[i]));
  return sizes;
}

Fit::Fit(const cli::Program& program, std::span<const cli::Input> inputs, std::optional<size_t> limit)
    : program_(program), inputs_(inputs.begin(), inputs.end()), limit_(limit) {}

bool Fit::isSure() const {
  size_t bytes = 0;
  size_t mappedBytes = 0;
  for (const Extent& input : inputs_) {
    const data::FileBytes& file = input.input().reader->file();
    bytes += input.bytes();
    mappedBytes += file.mapped ? file.bytes.size() : 0;
  }
  if (!limit_ && bytes < kSmallBytes) return true;
  // A file that is read whole ends up resident, even where the script takes only one of its columns.
  if (limit_ && mappedBytes > *limit_) return false;
  // Inputs pass through the host's memory on their way to any device.
  return need(split::Estimate::Most) <= room() && bytes <= host::availableMemory();
}

bool Fit::isHopeless() const {
  size_t least = need(split::Estimate::Least);
  if (limit_ && least > *limit_) return true;
  // The system can page a mapped file in and out under the CPU's kernels.
  for (const Extent& input : inputs_) {
    if (input.isInPlace() && program_.device->sharesHostMemory()) least -= input.bytes();
  }
  return least > room();
}

void Fit::refuse(const Obstacle& obstacle) const {
  const std::string least = formatSize(need(split::Estimate::Least));
  const std::string most = formatSize(need(split::Estimate::Most));
  const std::string sizes = fmt::format(
      "the unsplit run would need {} of memory, but {}", least == most ? least : fmt::format("{} to {}", least, most),
      isRoomTheLimit() ? "--memory-limit allows " + formatSize(room())
                       : fmt::format("the {} has {} free", program_.device->kind(), formatSize(room())));
  if (obstacle.isExcerpt) throw rt::Error(rt::Error::Kind::Run, obstacle.message + "\nnote: " + sizes);
  throw rt::Error(rt::Error::Kind::Memory, fmt::format("out of memory: {}, and {}", sizes, obstacle.message));
}

size_t Fit::room() const {
  if (!free_) {
    free_ = program_.device->kind() == "gpu" ? freeMemory(rt::cuda::GpuContext(0)) : host::availableMemory();
  }
  return std::min(*free_, limit_.value_or(SIZE_MAX));
}

size_t Fit::need(split::Estimate estimate) const {
  const rt::Plan& plan = program_.plan;
  std::vector<std::optional<split::Sizes>> sizes(plan.inputs.size());
  for (const Extent& input : inputs_) sizes[&input.input().declared - plan.inputs.data()] = input.sizes();
  return split::footprint(plan, sizes, program_.kernels.get(), estimate);
}

}  // namespace pipec::stream
