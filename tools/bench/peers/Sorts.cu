// Radix sorts, and items found by their rank, against CUB. Neither side may change the input.
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#endif

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {
namespace {

constexpr int kTop = 100;

struct RecordKey {
  __host__ __device__ cuda::std::tuple<uint32_t&> operator()(Record& record) const { return {record.key}; }
};

template <typename T>
Array<T> timeSort(Trial& trial, Distribution distribution, int endBit = 8 * sizeof(T)) {
  auto xs = makeInput<T>(trial, "xs", distribution);
  auto sorted = trial.allocate<T>(xs.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    if constexpr (kIsRecord<T>) {
      return cub::DeviceRadixSort::SortKeys(temp, bytes, xs.begin, sorted.begin, xs.count, RecordKey(), trial.stream);
    } else {
      return cub::DeviceRadixSort::SortKeys(temp, bytes, xs.begin, sorted.begin, xs.count, 0, endBit, trial.stream);
    }
  });
  return sorted;
}

/// CUB has no selection before version 3.2, and none for records. Gives enough items to hold ties with the last.
template <typename T>
Array<T> timeTopBySorting(Trial& trial) {
  trial.peer = "`DeviceRadixSort`";
  const int count = std::min(2 * kTop, trial.items);
  return {timeSort<T>(trial, Distribution::Uniform).end() - count, count};
}

template <typename T>
Array<T> timeTop(Trial& trial) {
#if __has_include(<cub/device/device_topk.cuh>)
  if constexpr (!kIsRecord<T>) {
    namespace execution = cuda::execution;
    auto xs = makeInput<T>(trial, "xs");
    auto top = trial.allocate<T>(std::min(kTop, xs.count));
    auto anyOrder = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    auto environment = cuda::std::execution::env{cuda::stream_ref{trial.stream}, anyOrder};
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceTopK::MaxKeys(temp, bytes, xs.begin, top.begin, xs.count, top.count, environment);
    });
    return top;
  }
#endif
  return timeTopBySorting<T>(trial);
}

}  // namespace

void sort(Trial& trial) {
  withWord<Record>(trial, [&]<typename T>(T) { trial.expect("sorted", timeSort<T>(trial, Distribution::Uniform)); });
}

/// The parameter is how many of the keys' bits CUB sorts by.
void sortSmallKeys(Trial& trial) {
  trial.expect("sorted", timeSort<uint64_t>(trial, Distribution::BelowMillion, trial.parameter));
}

void median(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    using Mean = std::conditional_t<std::is_same_v<T, float>, float, double>;
    const T* sorted = timeSort<T>(trial, Distribution::Uniform).begin;
    const double lower = trial.fetch(sorted + (trial.items - 1) / 2);
    trial.expect("middle", static_cast<Mean>((lower + trial.fetch(sorted + trial.items / 2)) / 2));
  });
}

/// CUB is not charged for putting its items in order.
void top100(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    const Array<T> top = timeTop<T>(trial);
    std::vector<T> items(top.count);
    trial.copy(items.data(), top.begin, items.size() * sizeof(T));
    std::stable_sort(items.begin(), items.end(), [](const T& a, const T& b) { return keyOf(a) > keyOf(b); });
    trial.copy(top.begin, items.data(), items.size() * sizeof(T));
    trial.expect("top", top.first(std::min(kTop, top.count)));
  });
}

}  // namespace pipec::bench::peers
