#include "compiler/driver/run/Split.h"

#include <algorithm>
#include <bit>

#include "compiler/driver/load/Program.h"
#include "compiler/limits/Size.h"
#include "runtime/host/Resources.h"

namespace pipec::driver {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
/// How much a run may need whatever its chunks' size, for tables and results, even under a lower limit.
constexpr size_t kFixedAllowance = 16 * kMiB;
/// Larger chunks would be no faster.
constexpr size_t kMostBytesInChunks = 1024 * kMiB;
/// The chunks that wait their turn do not count against a limit until they are this large.
constexpr size_t kSmallChunkBytes = kMiB;

/// The inputs to read in chunks, the largest first.
using Candidate = std::vector<const Extent*>;

size_t bytesOf(const Candidate& candidate, int64_t items = INT64_MAX) {
  size_t bytes = 0;
  for (const Extent* input : candidate) bytes += input->bytes(items);
  return bytes;
}

/// How much memory the parts of one split need.
class Sizer {
 public:
  Sizer(const Fit& fit, const Candidate& arrays, const Choice& choice) : fit_(fit) {
    for (const size_t array : choice) large_.push_back(arrays[array]);
  }

  size_t bytesLeftWhole() const {
    size_t bytes = 0;
    for (const Extent& input : fit_.inputs()) bytes += input.bytes();
    return bytes - bytesOf(large_);
  }

  /// The allowance is for what is small beside the large inputs, and not for a large input that was left whole.
  bool allows(size_t fixedBytes) const {
    return fixedBytes <= fit_.room() || (fixedBytes <= kFixedAllowance && bytesLeftWhole() < bytesOf(large_));
  }

  size_t need(const rt::Program& part, int64_t items, Estimate estimate = Estimate::Most) const {
    return fit_.need(part, estimate,
                     [&](const Extent& input) { return std::ranges::count(large_, &input) > 0 ? items : INT64_MAX; });
  }

  void sizeChunks(Split& split) const {
    const size_t fixedBytes = need(*split.chunk, 0);
    const size_t share = shareOfOneChunk(fixedBytes);
    const auto fits = [&](int64_t items) {
      return need(*split.chunk, items) <= fixedBytes + share && bytesOf(large_, items) <= share &&
             fileBytes(items) <= static_cast<double>(std::max(share, kSmallChunkBytes));
    };
    int64_t longest = 1;
    for (const Extent* input : large_) longest = std::max(longest, input->survey().items);
    // Bit by bit from the top. The low ones are left out, which keeps chunks aligned.
    int64_t items = 0;
    for (auto bit = static_cast<int64_t>(std::bit_ceil<uint64_t>(longest)); bit > items / 16; bit /= 2) {
      if (fits(items + bit)) items += bit;
    }
    split.chunkItems = std::max<int64_t>(items, 1);
    split.chunkFootprint = std::max(need(*split.chunk, split.chunkItems), share);
    for (const Extent* input : large_) {
      split.large.push_back({&input->input(), std::max(2 * input->bytes(split.chunkItems), share / large_.size())});
    }
  }

 private:
  size_t shareOfOneChunk(size_t fixedBytes) const {
    // Chunks far smaller than what each must set up and combine would take for ever, and save little.
    size_t bytes = std::max(fit_.room() - std::min(fit_.room(), fixedBytes), fixedBytes / 8);
    // Free memory varies from run to run, and rounding keeps that from changing the chunks often.
    if (!fit_.isRoomTheLimit()) bytes = std::bit_floor(std::min(bytes, host::availableMemory()) / 2);
    bytes = std::min(bytes, kMostBytesInChunks);
    return std::max(bytes / kChunksAtOnce, std::min(bytes, kSmallChunkBytes));
  }

  /// The fields and columns that a script does not read are mapped along with those that it does.
  double fileBytes(int64_t items) const {
    double bytes = 0;
    for (const Extent* input : large_) {
      const double share = static_cast<double>(items) / static_cast<double>(std::max(items, input->survey().items));
      bytes += share * static_cast<double>(input->survey().fileBytes);
    }
    return bytes;
  }

  const Fit& fit_;
  Candidate large_;
};

}  // namespace

std::variant<Split, Obstacle> splitToFit(const Job& job, const Fit& fit) {
  const auto* program = dynamic_cast<const Program*>(job.program.get());
  if (!program || !program->script()) return Obstacle{"a compiled file cannot be split into chunks: run its script"};
  if (program->options().part != Part::Whole) return Obstacle{"a part of a split script cannot be split again"};
  Candidate arrays;
  std::vector<size_t> bytes;
  for (const Extent& input : fit.inputs()) {
    // Those that the compiler has added, such as dictionaries, stay whole.
    if (input.isArray() && !input.name().starts_with('$')) bytes.push_back(arrays.emplace_back(&input)->bytes());
  }
  const auto worthTrying = [&](const Choice& choice) {
    const Sizer sizer(fit, arrays, choice);
    return sizer.allows(sizer.bytesLeftWhole());
  };
  Split split;
  const auto attempt = [&](const Choice& choice) -> std::optional<Obstacle> {
    std::vector<std::string> names;
    for (const size_t array : choice) names.push_back(arrays[array]->name());
    split = {program->part(Part::Chunk, names), program->part(Part::Combine, names),
             program->part(Part::Finish, names)};
    const Sizer sizer(fit, arrays, choice);
    const size_t fixedBytes = std::max({sizer.bytesLeftWhole(), sizer.need(*split.chunk, 0, Estimate::Least),
                                        sizer.need(*split.finish, 0, Estimate::Least)});
    if (!sizer.allows(fixedBytes)) return Obstacle{"even in chunks it would need " + formatSize(fixedBytes)};
    sizer.sizeChunks(split);
    return std::nullopt;
  };
  if (std::optional<Obstacle> obstacle = chooseSplit(bytes, worthTrying, attempt)) return std::move(*obstacle);
  return split;
}

}  // namespace pipec::driver
