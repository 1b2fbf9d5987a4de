// Jobs whose stages feed each other, as separate Thrust calls and as one that is fused by hand.
#include <thrust/copy.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>

#include <cuda/std/tuple>

#include "tools/bench/peers/Compare.h"
#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"
#include "tools/bench/peers/Thrust.cuh"

namespace pipec::bench::peers {
namespace {

template <int divisor>
struct IsMultipleOf {
  template <typename T>
  __host__ __device__ bool operator()(const T& x) const {
    return keyOf(x) % divisor == 0;
  }
};

template <typename T>
struct Difference {
  __host__ __device__ T operator()(cuda::std::tuple<T, T> pair) const {
    return cuda::std::get<0>(pair) - cuda::std::get<1>(pair);
  }
};

struct SquareOrZero {
  Below<float> keep;
  __host__ __device__ float operator()(float x) const { return keep(x) ? x * x : 0; }
};

void fuseFilterSquareSum(Trial& trial, Array<float> xs, Below<float> keep) {
  float total = 0;
  trial.timeFused([&] {
    total = thrust::transform_reduce(thrustPolicy(trial), xs.begin, xs.end(), SquareOrZero{keep}, 0.0F,
                                     cuda::std::plus<>());
  });
  trial.expect("total", total, kSumTolerance<float>);
}

struct Stretch {
  float peak;
  float trough;
  float fall;
};

struct StretchOfPrice {
  __host__ __device__ Stretch operator()(float price) const { return {price, price, 0}; }
};

struct JoinStretches {
  __host__ __device__ Stretch operator()(const Stretch& a, const Stretch& b) const {
    return {fmaxf(a.peak, b.peak), fminf(a.trough, b.trough), fmaxf(fmaxf(a.fall, b.fall), a.peak - b.trough)};
  }
};

struct StoreLastFall {
  __host__ __device__ void operator()(ptrdiff_t i, const Stretch& prefix) const {
    if (i == last) *worst = prefix.fall;
  }

  int last;
  float* worst;
};

/// A scan that stores only its last item, because Thrust's reductions need an operator that commutes.
void fuseDrawdown(Trial& trial, Array<float> prices) {
  float* worst = trial.allocate<float>(1).begin;
  const auto sink = thrust::make_tabulate_output_iterator(StoreLastFall{prices.count - 1, worst});
  trial.timeFused([&] {
    thrust::transform_inclusive_scan(thrustPolicy(trial), prices.begin, prices.end(), sink, StretchOfPrice(),
                                     JoinStretches());
  });
  trial.expect("worst", trial.fetch(worst));
}

/// Of the even items so far.
struct alignas(8) Tally {
  uint32_t count;
  uint32_t total;

  __host__ __device__ Tally operator+(const Tally& other) const { return {count + other.count, total + other.total}; }
};

struct TallyOfItem {
  __host__ __device__ Tally operator()(uint32_t x) const { return x % 2 == 0 ? Tally{1, x} : Tally{0, 0}; }
};

struct StoreKeptTotal {
  __host__ __device__ void operator()(ptrdiff_t i, const Tally& prefix) const {
    if (xs[i] % 2 == 0) totals[prefix.count - 1] = prefix.total;
  }

  const uint32_t* xs;
  uint32_t* totals;
};

/// Is checked here, since a second answer would count as more traffic.
void fuseFilterScan(Trial& trial, Array<uint32_t> xs, Array<uint32_t> unfused) {
  uint32_t* totals = trial.allocate<uint32_t>(unfused.count).begin;
  const auto sink = thrust::make_tabulate_output_iterator(StoreKeptTotal{xs.begin, totals});
  trial.timeFused([&] {
    thrust::transform_inclusive_scan(thrustPolicy(trial), xs.begin, xs.end(), sink, TallyOfItem(),
                                     cuda::std::plus<Tally>());
  });
  constexpr int kBytes = sizeof(uint32_t);
  if (firstDifference({reinterpret_cast<std::byte*>(totals), kBytes},
                      {reinterpret_cast<std::byte*>(unfused.begin), kBytes}, unfused.count, kBytes, 0)) {
    throw std::runtime_error("the fused peer differs from the unfused one");
  }
}

}  // namespace

void filterSquareSum(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto kept = trial.allocate<T>(xs.count);
    const Below<T> keep = belowHalf<T>(trial);
    Wide<T> total{};
    trial.timePeer([&] {
      auto policy = thrustPolicy(trial);
      T* end = thrust::copy_if(policy, xs.begin, xs.end(), kept.begin, keep);
      if constexpr (kIsRecord<T>) {
        total = thrust::reduce(policy, kept.begin, end, Record(), CombineRecords());
      } else {
        total = thrust::transform_reduce(policy, kept.begin, end, Square<T>(), Wide<T>(), cuda::std::plus<>());
      }
    });
    trial.expect("total", total, kSumTolerance<T>);
    if constexpr (std::is_same_v<T, float>) fuseFilterSquareSum(trial, xs, keep);
  });
}

void drawdown(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    auto prices = makeInput<T>(trial, "prices");
    auto peaks = trial.allocate<T>(prices.count);
    T worst = 0;
    trial.timePeer([&] {
      auto policy = thrustPolicy(trial);
      thrust::inclusive_scan(policy, prices.begin, prices.end(), peaks.begin, cuda::maximum<>());
      auto pairs = thrust::make_zip_iterator(peaks.begin, prices.begin);
      worst = thrust::transform_reduce(policy, pairs, pairs + prices.count, Difference<T>(), T(), cuda::maximum<>());
    });
    trial.expect("worst", worst);
    if constexpr (std::is_same_v<T, float>) fuseDrawdown(trial, prices);
  });
}

void filterScan(Trial& trial) {
  withWord<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto totals = trial.allocate<T>(xs.count);
    T* end = nullptr;
    trial.timePeer([&] {
      end = thrust::copy_if(thrustPolicy(trial), xs.begin, xs.end(), totals.begin, IsMultipleOf<2>());
      thrust::inclusive_scan(thrustPolicy(trial), totals.begin, end, totals.begin, Combine<T>());
    });
    totals = totals.first(end - totals.begin);
    trial.expect("totals", totals);
    if constexpr (std::is_same_v<T, uint32_t>) fuseFilterScan(trial, xs, totals);
  });
}

void filterSort(Trial& trial) {
  withWord<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto sorted = trial.allocate<T>(xs.count);
    T* end = nullptr;
    trial.timePeer([&] {
      end = thrust::copy_if(thrustPolicy(trial), xs.begin, xs.end(), sorted.begin, IsMultipleOf<10>());
      if constexpr (kIsRecord<T>) {
        thrust::stable_sort(thrustPolicy(trial), sorted.begin, end, KeyLess());
      } else {
        thrust::sort(thrustPolicy(trial), sorted.begin, end);
      }
    });
    trial.expect("sorted", sorted.first(end - sorted.begin));
  });
}

}  // namespace pipec::bench::peers
