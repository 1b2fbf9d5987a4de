// Stages over keys, against CUB.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

constexpr UniformWords kRunsOf16{16};
constexpr int kRunsForRepeatability = 10;

struct ThousandKeys {
  __host__ __device__ uint32_t operator()(int i, uint64_t seed) const { return randomBits(i, seed) % 1000; }
};

/// The results of summing runs.
struct Totals {
  Totals(Trial& trial, int room)
      : keys(trial.allocate<uint32_t>(room)), sums(trial.allocate<float>(room)), count(trial.allocate<int>(1).begin) {}

  cudaError_t reduce(void* temp, size_t& bytes, Array<uint32_t> from, Array<float> values, cudaStream_t stream) const {
    return cub::DeviceReduce::ReduceByKey(temp, bytes, from.begin, keys.begin, values.begin, sums.begin, count,
                                          cuda::std::plus<>(), from.count, stream);
  }

  Array<uint32_t> keys;
  Array<float> sums;
  int* count;
};

void expectTotals(Trial& trial, const Totals& totals) {
  const int count = trial.fetch(totals.count);
  trial.expect("total_keys", totals.keys.first(count));
  trial.expect("sums", totals.sums.first(count), kSumTolerance);
  trial.identicalRuns = kRunsForRepeatability;
}

void reduceByKey(Trial& trial) {
  auto keys = makeInput(trial, "keys", kRunsOf16);
  auto values = makeInput(trial, "values", UniformFloats());
  const Totals totals(trial, keys.count);
  trial.timeCub([&](void* temp, size_t& bytes) { return totals.reduce(temp, bytes, keys, values, trial.stream()); });
  expectTotals(trial, totals);
}

void scanByKey(Trial& trial) {
  auto keys = makeInput(trial, "keys", kRunsOf16);
  auto values = makeInput(trial, "values", UniformFloats());
  auto sums = trial.allocate<float>(keys.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(temp, bytes, keys.begin, values.begin, sums.begin, keys.count,
                                              cuda::std::equal_to<>(), trial.stream());
  });
  trial.expect("sums", sums, kSumTolerance);
  trial.identicalRuns = kRunsForRepeatability;
}

/// Both calls share the temporary storage, of which the sort needs more.
Totals sortAndReduce(Trial& trial) {
  auto keys = makeInput(trial, "keys", ThousandKeys());
  auto values = makeInput(trial, "values", UniformFloats());
  auto sortedKeys = trial.allocate<uint32_t>(keys.count);
  auto sortedValues = trial.allocate<float>(keys.count);
  const Totals totals(trial, keys.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    check(cub::DeviceRadixSort::SortPairs(temp, bytes, keys.begin, sortedKeys.begin, values.begin, sortedValues.begin,
                                          keys.count, 0, 32, trial.stream()));
    return temp ? totals.reduce(temp, bytes, sortedKeys, sortedValues, trial.stream()) : cudaSuccess;
  });
  return totals;
}

/// The input is taken to be long enough to hold every key.
void sumByIndex(Trial& trial) {
  const Totals totals = sortAndReduce(trial);
  trial.expect("sums", totals.sums.first(trial.fetch(totals.count)), kSumTolerance);
  trial.identicalRuns = kRunsForRepeatability;
}

void sumByGroup(Trial& trial) { expectTotals(trial, sortAndReduce(trial)); }

}  // namespace

std::vector<Job> keyedJobs() {
  return {
      {"reduce_by_key", "DeviceReduce", reduceByKey},
      {"scan_by_key", "DeviceScan", scanByKey},
      {"sum_by_index", "sort, ReduceByKey", sumByIndex},
      {"sum_by_group", "sort, ReduceByKey", sumByGroup},
  };
}

}  // namespace pipec::bench
