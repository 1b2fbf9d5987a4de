// Filters and their kin, against CUB.
#include <thrust/reverse.h>

#include <cub/device/device_partition.cuh>
#include <cub/device/device_select.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

constexpr UniformWords kRunsOf16{16};

void filterHalf(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto kept = trial.allocate<float>(xs.count);
  int* count = trial.allocate<int>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceSelect::If(temp, bytes, xs.begin, kept.begin, count, xs.count, BelowHalf(), trial.stream());
  });
  trial.expect("kept", kept.first(trial.fetch(count)));
}

void partition(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto both = trial.allocate<float>(xs.count);
  int* count = trial.allocate<int>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DevicePartition::If(temp, bytes, xs.begin, both.begin, count, xs.count, BelowHalf(), trial.stream());
  });
  auto kept = both.first(trial.fetch(count));
  Array<float> rest{kept.end(), both.count - kept.count};
  // CUB leaves the rest backwards, and is not charged for putting that right.
  thrust::reverse(thrustPolicy(trial), rest.begin, rest.end());
  trial.expect("kept", kept);
  trial.expect("rest", rest);
}

void unique(Trial& trial) {
  auto xs = makeInput(trial, "xs", kRunsOf16);
  auto firsts = trial.allocate<uint32_t>(xs.count);
  int* count = trial.allocate<int>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceSelect::Unique(temp, bytes, xs.begin, firsts.begin, count, xs.count, trial.stream());
  });
  trial.expect("firsts", firsts.first(trial.fetch(count)));
}

void uniqueByKey(Trial& trial) {
  auto keys = makeInput(trial, "keys", kRunsOf16);
  auto values = makeInput(trial, "values", UniformFloats());
  auto firstKeys = trial.allocate<uint32_t>(keys.count);
  auto firstValues = trial.allocate<float>(keys.count);
  int* count = trial.allocate<int>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceSelect::UniqueByKey(temp, bytes, keys.begin, values.begin, firstKeys.begin, firstValues.begin,
                                          count, keys.count, trial.stream());
  });
  trial.expect("first_keys", firstKeys.first(trial.fetch(count)));
  trial.expect("first_values", firstValues.first(trial.fetch(count)));
}

}  // namespace

std::vector<Job> selectionJobs() {
  return {
      {"filter_half", "DeviceSelect", filterHalf},
      {"partition", "DevicePartition", partition},
      {"unique", "DeviceSelect", unique},
      {"unique_by_key", "DeviceSelect", uniqueByKey},
  };
}

}  // namespace pipec::bench
