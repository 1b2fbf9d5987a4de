// Items found by their rank in sorted order, against CUB. Before CCCL 3.2 it has no selection, so the peer sorts.
#include <cub/device/device_merge.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

/// Rises by 4 on average, so that two of these interleave at random.
struct RisingWords {
  __host__ __device__ uint32_t operator()(int i, uint64_t seed) const { return 4U * i + randomBits(i, seed) % 4; }
};

Array<float> sortDescending(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto sorted = trial.allocate<float>(xs.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeysDescending(temp, bytes, xs.begin, sorted.begin, xs.count, 0, 32,
                                                    trial.stream());
  });
  return sorted;
}

void median(Trial& trial) {
  const float* middle = sortDescending(trial).begin + trial.items / 2;
  trial.expect("middle", {static_cast<float>((double{trial.fetch(middle - 1)} + trial.fetch(middle)) / 2)});
}

void top100(Trial& trial) { trial.expect("top", sortDescending(trial).first(std::min(trial.items, 100))); }

void merge(Trial& trial) {
  auto a = makeInput(trial, "a", RisingWords());
  auto b = makeInput(trial, "b", RisingWords());
  auto merged = trial.allocate<uint32_t>(a.count + b.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceMerge::MergeKeys(temp, bytes, a.begin, a.count, b.begin, b.count, merged.begin,
                                       cuda::std::less<>(), trial.stream());
  });
  trial.expect("merged", merged);
}

}  // namespace

std::vector<Job> rankJobs() {
  return {
      {"median", "DeviceRadixSort", median},
      {"top_100", "DeviceRadixSort", top100},
      {"merge", "DeviceMerge", merge},
  };
}

}  // namespace pipec::bench
