// Jobs that only compare items, against CUB.
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {

void sortWith(Trial& trial) {
  withWord<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto sorted = trial.allocate<T>(xs.count);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceMergeSort::StableSortKeysCopy(temp, bytes, xs.begin, sorted.begin, xs.count, KeyLess(),
                                                      trial.stream);
    });
    trial.expect("sorted", sorted);
  });
}

void merge(Trial& trial) {
  if (trial.items > INT32_MAX / 2) throw std::invalid_argument("the result is too long to count in an int");
  withWord<Record>(trial, [&]<typename T>(T) {
    auto a = makeInput<T>(trial, "a", Distribution::Rising);
    auto b = makeInput<T>(trial, "b", Distribution::Rising);
    auto merged = trial.allocate<T>(a.count + b.count);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceMerge::MergeKeys(temp, bytes, a.begin, a.count, b.begin, b.count, merged.begin, KeyLess(),
                                         trial.stream);
    });
    trial.expect("merged", merged);
  });
}

}  // namespace pipec::bench::peers
