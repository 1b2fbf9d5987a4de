#include "tools/pipec/stream/Split.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "compiler/syntax/Diagnostic.h"
#include "runtime/host/Resources.h"
#include "tools/pipec/stream/Size.h"

namespace pipec::stream {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
/// How much a run may need whatever its chunks' size, for tables and results, even under a lower limit.
constexpr size_t kFixedAllowance = 16 * kMiB;
/// Larger chunks would be no faster.
constexpr size_t kMostBytesInChunks = 1024 * kMiB;
/// The chunks that wait their turn do not count against a limit until they are this large.
constexpr size_t kSmallChunkBytes = kMiB;
/// Every combination of so many of the smallest arrays is tried whole.
constexpr size_t kArraysVaried = 6;

/// The inputs to read in chunks, the largest first.
using Candidate = std::vector<const Extent*>;

size_t bytesOf(const Candidate& candidate, int64_t items = INT64_MAX) {
  size_t bytes = 0;
  for (const Extent* input : candidate) bytes += input->bytes(items);
  return bytes;
}

/// Only the compiler knows which inputs are zipped and which are looked up, so it is offered several choices, from the
/// one that splits most.
std::vector<Candidate> listCandidates(std::span<const Extent> inputs) {
  Candidate arrays;
  for (const Extent& input : inputs) {
    if (input.isArray()) arrays.push_back(&input);
  }
  std::ranges::sort(arrays, std::greater(), [](const Extent* input) { return std::pair(input->bytes(), input); });
  const size_t varied = std::min(arrays.size(), kArraysVaried);
  const auto firstVaried = arrays.end() - static_cast<ptrdiff_t>(varied);
  std::vector<Candidate> candidates;
  for (auto end = firstVaried; end != arrays.begin(); --end) candidates.emplace_back(arrays.begin(), end);
  for (unsigned chosen = 1; chosen < 1U << varied; ++chosen) {
    Candidate& candidate = candidates.emplace_back(arrays.begin(), firstVaried);
    for (size_t i = 0; i < varied; ++i) {
      if ((chosen >> i & 1) != 0) candidate.push_back(firstVaried[static_cast<ptrdiff_t>(i)]);
    }
  }
  std::ranges::sort(candidates, std::greater(), [](const Candidate& c) { return std::tuple(bytesOf(c), c.size(), c); });
  return candidates;
}

/// How much memory the parts of one split need.
class Sizer {
 public:
  Sizer(const Fit& fit, const Candidate& large) : fit_(fit), large_(large) {}

  size_t bytesLeftWhole() const {
    size_t bytes = 0;
    for (const Extent& input : fit_.inputs()) bytes += input.bytes();
    return bytes - bytesOf(large_);
  }

  /// The allowance is for what is small beside the large inputs, and not for a large input that was left whole.
  bool allows(size_t fixedBytes) const {
    return fixedBytes <= fit_.room() || (fixedBytes <= kFixedAllowance && bytesLeftWhole() < bytesOf(large_));
  }

  size_t need(const HostProgram& part, int64_t items, split::Estimate estimate = split::Estimate::Most) const {
    std::vector<std::optional<split::Sizes>> sizes;
    for (const rt::Input& declared : part.plan.inputs) {
      std::optional<split::Sizes>& known = sizes.emplace_back();
      const auto input = std::ranges::find(fit_.inputs(), declared.name, &Extent::name);
      if (input != fit_.inputs().end())
        known = input->sizes(std::ranges::count(large_, &*input) > 0 ? items : INT64_MAX);
    }
    return split::footprint(part.plan, sizes, part.kernels.get(), estimate);
  }

  void sizeChunks(Split& split) const {
    const size_t fixedBytes = need(split.chunk, 0);
    const size_t share = shareOfOneChunk(fixedBytes);
    const auto fits = [&](int64_t items) {
      return need(split.chunk, items) <= fixedBytes + share && bytesOf(large_, items) <= share &&
             fileBytes(items) <= static_cast<double>(std::max(share, kSmallChunkBytes));
    };
    int64_t longest = 1;
    for (const Extent* input : large_) longest = std::max(longest, input->items());
    // Bit by bit from the top. The low ones are left out, which keeps chunks aligned.
    int64_t items = 0;
    for (auto bit = static_cast<int64_t>(std::bit_ceil<uint64_t>(longest)); bit > items / 16; bit /= 2) {
      if (fits(items + bit)) items += bit;
    }
    split.chunkItems = std::max<int64_t>(items, 1);
    split.chunkFootprint = std::max(need(split.chunk, split.chunkItems), share);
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
      const double share = static_cast<double>(items) / static_cast<double>(std::max(items, input->items()));
      bytes += share * static_cast<double>(input->input().reader->file().bytes.size());
    }
    return bytes;
  }

  const Fit& fit_;
  const Candidate& large_;
};

Split compileParts(const cli::Program& program, CompileOptions options, const Candidate& large) {
  for (const Extent* input : large) options.split.push_back(input->name());
  const auto compile = [&](Part part) {
    options.part = part;
    return compileAgain(program, options);
  };
  return {compile(Part::Chunk), compile(Part::Combine), compile(Part::Finish)};
}

}  // namespace

std::variant<Split, Obstacle> chooseSplit(const cli::Program& program, CompileOptions options, const Fit& fit) {
  if (!program.script) return Obstacle{"a compiled file cannot be split into chunks: run its script"};
  const std::vector<Candidate> candidates = listCandidates(fit.inputs());
  Obstacle obstacle{"it has no array input to read in chunks"};
  // A poor choice fails early in the script, so the reason worth giving is the one that is found furthest in.
  uint32_t furthest = 0;
  const auto note = [&](const Candidate& large, uint32_t position, Obstacle found) {
    if (large[0] != candidates[0][0] || position < furthest) return;
    furthest = position;
    obstacle = std::move(found);
  };
  for (const Candidate& large : candidates) {
    const Sizer sizer(fit, large);
    if (&large != candidates.data() && !sizer.allows(sizer.bytesLeftWhole())) continue;
    try {
      Split split = compileParts(program, options, large);
      const size_t fixedBytes = std::max({sizer.bytesLeftWhole(), sizer.need(split.chunk, 0, split::Estimate::Least),
                                          sizer.need(split.finish, 0, split::Estimate::Least)});
      if (sizer.allows(fixedBytes)) {
        sizer.sizeChunks(split);
        return split;
      }
      note(large, furthest, {"even in chunks it would need " + formatSize(fixedBytes)});
    } catch (const CompileError& error) {
      if (error.id() != "cannot-split") throw;
      note(large, error.range().begin, {error.what(), true});
    }
  }
  return obstacle;
}

}  // namespace pipec::stream
