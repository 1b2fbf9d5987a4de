// Jobs whose stages feed each other, against Thrust.
#include <thrust/copy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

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
  __host__ __device__ T operator()(thrust::tuple<T, T> pair) const {
    return thrust::get<0>(pair) - thrust::get<1>(pair);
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
    trial.expect("totals", totals.first(end - totals.begin));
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
