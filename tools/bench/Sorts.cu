// Sorts, against CUB and Thrust. Neither side may change the input.
#include <thrust/copy.h>
#include <thrust/sort.h>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

struct UniformLongWords {
  uint64_t most = UINT64_MAX;
  __host__ __device__ uint64_t operator()(int i, uint64_t seed) const {
    return most == UINT64_MAX ? randomBits(i, seed) : randomBits(i, seed) % (most + 1);
  }
};

struct Less {
  __host__ __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

struct IsMultipleOfTen {
  __host__ __device__ bool operator()(uint32_t x) const { return x % 10 == 0; }
};

void timeSort(Trial& trial, const std::function<cudaError_t(void* temp, size_t& bytes)>& call) {
  check(call(nullptr, trial.peerTempBytes));
  trial.timeCub(call);
}

template <typename Key>
void sortKeys(Trial& trial, Array<Key> xs) {
  auto sorted = trial.allocate<Key>(xs.count);
  timeSort(trial, [&](void* temp, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(temp, bytes, xs.begin, sorted.begin, xs.count, 0, 8 * sizeof(Key),
                                          trial.stream());
  });
  trial.expect("sorted", sorted);
}

void sortU32(Trial& trial) { sortKeys(trial, makeInput(trial, "xs", UniformWords())); }

void sortU64(Trial& trial) { sortKeys(trial, makeInput(trial, "xs", UniformLongWords())); }

void sortSmallU64(Trial& trial) { sortKeys(trial, makeInput(trial, "xs", UniformLongWords{999'999})); }

void sortPairs(Trial& trial) {
  auto keys = makeInput(trial, "keys", UniformWords());
  auto values = makeInput(trial, "values", UniformFloats());
  auto sortedKeys = trial.allocate<uint32_t>(keys.count);
  auto sortedValues = trial.allocate<float>(keys.count);
  timeSort(trial, [&](void* temp, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(temp, bytes, keys.begin, sortedKeys.begin, values.begin, sortedValues.begin,
                                           keys.count, 0, 32, trial.stream());
  });
  trial.expect("sorted_keys", sortedKeys);
  trial.expect("sorted_values", sortedValues);
}

void sortWith(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformWords());
  auto sorted = trial.allocate<uint32_t>(xs.count);
  timeSort(trial, [&](void* temp, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeysCopy(temp, bytes, xs.begin, sorted.begin, xs.count, Less(), trial.stream());
  });
  trial.expect("sorted", sorted);
}

void filterSort(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformWords());
  auto sorted = trial.allocate<uint32_t>(xs.count);
  uint32_t* end = nullptr;
  trial.timePeer([&] {
    end = thrust::copy_if(thrustPolicy(trial), xs.begin, xs.end(), sorted.begin, IsMultipleOfTen());
    thrust::sort(thrustPolicy(trial), sorted.begin, end);
  });
  trial.expect("sorted", sorted.first(end - sorted.begin));
}

}  // namespace

std::vector<Job> sortJobs() {
  return {
      {"sort_u32", "DeviceRadixSort", sortU32},   {"sort_pairs", "DeviceRadixSort", sortPairs},
      {"sort_u64", "DeviceRadixSort", sortU64},   {"sort_small_u64", "DeviceRadixSort", sortSmallU64},
      {"sort_with", "DeviceMergeSort", sortWith}, {"filter_sort", "copy_if, sort", filterSort},
  };
}

}  // namespace pipec::bench
