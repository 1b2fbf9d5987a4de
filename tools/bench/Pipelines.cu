// Jobs of several stages, against the Thrust calls that a user would write for them.
#include <thrust/copy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform_reduce.h>

#include <cmath>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

constexpr int kAxes = 3;
constexpr int kVertexFloats = 4;

/// Each axis has a range of its own, so that mixing them up shows.
struct Vertices {
  __host__ __device__ float operator()(int i, uint64_t seed) const {
    return (UniformFloats()(i, seed) - 0.5F) * (1 + i % kVertexFloats);
  }
};

struct Coordinate {
  const float* axis;
  __host__ __device__ float operator()(int vertex) const { return axis[kVertexFloats * vertex]; }
};

struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

struct Difference {
  __host__ __device__ float operator()(thrust::tuple<float, float> pair) const {
    return thrust::get<0>(pair) - thrust::get<1>(pair);
  }
};

void boundingBox(Trial& trial) {
  auto verts = makeInput(trial, "verts", Vertices());
  std::vector<const float*> lowest(kAxes);
  std::vector<const float*> highest(kAxes);
  trial.timePeer([&] {
    for (int k = 0; k < kAxes; ++k) {
      auto axis = thrust::make_transform_iterator(thrust::make_counting_iterator(0), Coordinate{verts.begin + k});
      auto found = thrust::minmax_element(thrustPolicy(trial), axis, axis + verts.count / kVertexFloats);
      lowest[k] = verts.begin + k + kVertexFloats * (found.first - axis);
      highest[k] = verts.begin + k + kVertexFloats * (found.second - axis);
    }
  });
  trial.expect("lo", {trial.fetch(lowest[0]), trial.fetch(lowest[1]), trial.fetch(lowest[2])});
  trial.expect("hi", {trial.fetch(highest[0]), trial.fetch(highest[1]), trial.fetch(highest[2])});
}

void fiveStatistics(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  float total = 0, squares = 0, lowest = 0, highest = 0;
  trial.timePeer([&] {
    auto policy = thrustPolicy(trial);
    total = thrust::reduce(policy, xs.begin, xs.end());
    squares = thrust::transform_reduce(policy, xs.begin, xs.end(), Square(), 0.0F, cuda::std::plus<>());
    lowest = thrust::reduce(policy, xs.begin, xs.end(), INFINITY, cuda::minimum<>());
    highest = thrust::reduce(policy, xs.begin, xs.end(), -INFINITY, cuda::maximum<>());
  });
  trial.expect("sums", {total, squares}, kSumTolerance);
  trial.expect("extremes", {lowest, highest});
  trial.expect("items", {static_cast<double>(xs.count)});
}

void filterSquareSum(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto kept = trial.allocate<float>(xs.count);
  float total = 0;
  trial.timePeer([&] {
    float* end = thrust::copy_if(thrustPolicy(trial), xs.begin, xs.end(), kept.begin, BelowHalf());
    total = thrust::transform_reduce(thrustPolicy(trial), kept.begin, end, Square(), 0.0F, cuda::std::plus<>());
  });
  trial.expect("total", {total}, kSumTolerance);
}

void drawdown(Trial& trial) {
  auto prices = makeInput(trial, "prices", UniformFloats());
  auto peaks = trial.allocate<float>(prices.count);
  float worst = 0;
  trial.timePeer([&] {
    auto policy = thrustPolicy(trial);
    thrust::inclusive_scan(policy, prices.begin, prices.end(), peaks.begin, cuda::maximum<>());
    auto pairs = thrust::make_zip_iterator(peaks.begin, prices.begin);
    worst = thrust::transform_reduce(policy, pairs, pairs + prices.count, Difference(), -INFINITY, cuda::maximum<>());
  });
  trial.expect("worst", {worst});
}

void filterScan(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformWords());
  auto totals = trial.allocate<uint32_t>(xs.count);
  uint32_t* end = nullptr;
  trial.timePeer([&] {
    end = thrust::copy_if(thrustPolicy(trial), xs.begin, xs.end(), totals.begin, IsEven());
    thrust::inclusive_scan(thrustPolicy(trial), totals.begin, end, totals.begin);
  });
  trial.expect("totals", totals.first(end - totals.begin));
}

}  // namespace

std::vector<Job> pipelineJobs() {
  return {
      {"bounding_box", "3 minmax_element", boundingBox},
      {"bounding_box_rows", "3 minmax_element", boundingBox},
      {"five_statistics", "4 Thrust reductions", fiveStatistics},
      {"filter_square_sum", "copy_if, reduce", filterSquareSum},
      {"drawdown", "scan, reduce", drawdown},
      {"filter_scan", "copy_if, scan", filterScan},
  };
}

}  // namespace pipec::bench
