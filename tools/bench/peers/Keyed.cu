// Jobs on u32 keys with a value each, against CUB. The values are the items whose type varies.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {
namespace {

constexpr int kRunsForRepeatability = 10;

template <typename T>
struct Pairs {
  Array<uint32_t> keys;
  Array<T> values;
};

template <typename T>
Pairs<T> makePairs(Trial& trial, Distribution keys) {
  return {makeInput<uint32_t>(trial, "keys", keys), makeInput<T>(trial, "values")};
}

template <typename T>
Pairs<T> allocatePairs(Trial& trial) {
  return {trial.allocate<uint32_t>(trial.items), trial.allocate<T>(trial.items)};
}

/// The trial's parameter is how many of the keys' bits CUB sorts by.
template <typename T>
cudaError_t sortByKey(const Trial& trial, void* temp, size_t& bytes, Pairs<T> from, Pairs<T> to) {
  return cub::DeviceRadixSort::SortPairs(temp, bytes, from.keys.begin, to.keys.begin, from.values.begin,
                                         to.values.begin, from.keys.count, 0, trial.parameter, trial.stream);
}

/// The sum of each run of equal keys.
template <typename Sum>
class Totals {
 public:
  explicit Totals(Trial& trial)
      : trial_(trial), room_(allocatePairs<Sum>(trial)), count_(trial.allocate<int>(1).begin) {}

  template <typename T>
  cudaError_t reduce(void* temp, size_t& bytes, Pairs<T> from) const {
    using Add = std::conditional_t<std::is_same_v<T, Sum>, Combine<T>, cuda::std::plus<Sum>>;
    return cub::DeviceReduce::ReduceByKey(temp, bytes, from.keys.begin, room_.keys.begin, from.values.begin,
                                          room_.values.begin, count_, Add(), from.keys.count, trial_.stream);
  }

  void expectKeys() const { trial_.expect("total_keys", room_.keys.first(trial_.fetch(count_))); }

  void expectSums() const {
    trial_.expect("sums", room_.values.first(trial_.fetch(count_)), kSumTolerance<Sum>);
    trial_.identicalRuns = kRunsForRepeatability;
  }

 private:
  Trial& trial_;
  Pairs<Sum> room_;
  int* count_;
};

template <typename T, typename Sum>
Totals<Sum> sortAndReduce(Trial& trial) {
  const Pairs<T> pairs = makePairs<T>(trial, Distribution::BelowThousand);
  const Pairs<T> sorted = allocatePairs<T>(trial);
  const Totals<Sum> totals(trial);
  size_t reduceBytes = 0;
  check(totals.reduce(nullptr, reduceBytes, sorted));
  void* reduceTemp = trial.borrow(reduceBytes);
  trial.timeCub([&](void* temp, size_t& bytes) {
    check(sortByKey(trial, temp, bytes, pairs, sorted));
    return temp ? totals.reduce(reduceTemp, reduceBytes, sorted) : cudaSuccess;
  });
  return totals;
}

}  // namespace

void reduceByKey(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    const Pairs<T> pairs = makePairs<T>(trial, Distribution::RunsOf16);
    const Totals<T> totals(trial);
    trial.timeCub([&](void* temp, size_t& bytes) { return totals.reduce(temp, bytes, pairs); });
    totals.expectKeys();
    totals.expectSums();
  });
}

void scanByKey(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    const Pairs<T> pairs = makePairs<T>(trial, Distribution::RunsOf16);
    auto sums = trial.allocate<T>(trial.items);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceScan::InclusiveScanByKey(temp, bytes, pairs.keys.begin, pairs.values.begin, sums.begin,
                                                 Combine<T>(), sums.count, cuda::std::equal_to<>(), trial.stream);
    });
    trial.expect("sums", sums, kSumTolerance<T>);
    trial.identicalRuns = kRunsForRepeatability;
  });
}

void sortPairs(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    const Pairs<T> pairs = makePairs<T>(trial, Distribution::Uniform);
    const Pairs<T> sorted = allocatePairs<T>(trial);
    trial.timeCub([&](void* temp, size_t& bytes) { return sortByKey(trial, temp, bytes, pairs, sorted); });
    trial.expect("sorted_keys", sorted.keys);
    trial.expect("sorted_values", sorted.values);
  });
}

/// The input is taken to be long enough to hold every key.
void sumByIndex(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) { sortAndReduce<T, T>(trial).expectSums(); });
}

void sumByGroup(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    const auto totals = sortAndReduce<T, Wide<T>>(trial);
    totals.expectKeys();
    totals.expectSums();
  });
}

}  // namespace pipec::bench::peers
