#include "compiler/driver/run/Fit.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "compiler/limits/Size.h"
#include "runtime/cuda/CudaGpu.h"
#include "runtime/host/Resources.h"

namespace pipec::driver {
namespace {

/// With no limit, inputs below this are not worth asking the system how much memory is free.
constexpr size_t kSmallBytes = size_t{16} << 20;

}  // namespace

Extent::Extent(InputSource& input)
    : input_(&input),
      isArray_(input.declared.type.isArray()),
      survey_(input.survey()),
      sample_(sizesOf(std::exchange(survey_.sample, {}))) {}

Sizes Extent::sizes(int64_t items) const {
  if (!isArray_ || sample_[0] == 0) return sample_;
  const double scale = static_cast<double>(std::min(items, survey_.items)) / static_cast<double>(sample_[0]);
  // A column of offsets has one to start with.
  Sizes sizes = evenSizes(input_->declared.type, 0, 0);
  const std::vector<rt::Leaf> leaves = leavesOf(input_->declared.type);
  for (size_t i = 0; i < sizes.size(); ++i) {
    const bool isWidth = i > 0 && !leaves[i].column;
    sizes[i] = isWidth ? sample_[i] : sizes[i] + std::llround(scale * static_cast<double>(sample_[i] - sizes[i]));
  }
  return sizes;
}

Fit::Fit(const Job& job) : job_(job) {
  for (const auto& input : job.inputs) inputs_.emplace_back(*input);
}

bool Fit::isSure() const {
  size_t bytes = 0;
  size_t mappedBytes = 0;
  for (const Extent& input : inputs_) {
    bytes += input.bytes();
    mappedBytes += input.survey().mappedBytes;
  }
  if (!job_.memoryLimit && bytes < kSmallBytes) return true;
  // A file that is read whole ends up resident, even where the script takes only one of its columns.
  if (mappedBytes > job_.memoryLimit.value_or(SIZE_MAX)) return false;
  // Inputs pass through the host's memory on their way to any device.
  return need(*job_.program, Estimate::Most) <= room() && bytes <= host::availableMemory();
}

bool Fit::isHopeless() const {
  size_t least = need(*job_.program, Estimate::Least);
  if (least > job_.memoryLimit.value_or(SIZE_MAX)) return true;
  // The system can page a mapped file in and out under the CPU's kernels.
  for (const Extent& input : inputs_) {
    if (input.survey().inPlace && job_.device->sharesHostMemory()) least -= input.bytes();
  }
  return least > room();
}

void Fit::refuse(const Obstacle& obstacle) const {
  const std::string least = formatSize(need(*job_.program, Estimate::Least));
  const std::string most = formatSize(need(*job_.program, Estimate::Most));
  const std::string sizes = fmt::format(
      "the unsplit run would need {} of memory, but {}", least == most ? least : fmt::format("{} to {}", least, most),
      isRoomTheLimit() ? fmt::format("{} allows {}", job_.limitName, formatSize(room()))
                       : fmt::format("the {} has {} free", job_.device->kind(), formatSize(room())));
  if (obstacle.isExcerpt) throw CannotSplit(obstacle.message + "\nnote: " + sizes);
  throw rt::Error(rt::Error::Kind::Memory, fmt::format("out of memory: {}, and {}", sizes, obstacle.message));
}

size_t Fit::room() const {
  const auto* gpu = dynamic_cast<const rt::cuda::CudaGpu*>(job_.device.get());
  if (!free_) free_ = gpu ? gpu->freeBytes() : host::availableMemory();
  return std::min(*free_, job_.memoryLimit.value_or(SIZE_MAX));
}

size_t Fit::need(const rt::Program& program, Estimate estimate,
                 const std::function<int64_t(const Extent&)>& items) const {
  std::vector<std::optional<Sizes>> sizes;
  for (const rt::Input& declared : program.plan().inputs) {
    const auto input = std::ranges::find(inputs_, declared.name, &Extent::name);
    sizes.push_back(input == inputs_.end() ? std::nullopt : std::optional(input->sizes(items(*input))));
  }
  return footprint(program.plan(), sizes, program.loaded().kernelsOn(*job_.device).get(), estimate);
}

}  // namespace pipec::driver
