// Several reductions of one input, as separate Thrust calls and as one that is fused by hand.
#include <thrust/count.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>

#include <array>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"
#include "tools/bench/peers/Thrust.cuh"

namespace pipec::bench::peers {
namespace {

constexpr int kAxes = 3;

template <typename T>
struct Coordinate {
  const T* axis;
  __host__ __device__ T operator()(int vertex) const { return axis[kVertexItems * vertex]; }
};

struct Box {
  float3 lo;
  float3 hi;
};

struct BoxOfVertex {
  __host__ __device__ Box operator()(float4 v) const { return {{v.x, v.y, v.z}, {v.x, v.y, v.z}}; }
};

struct Enclose {
  __host__ __device__ Box operator()(const Box& a, const Box& b) const {
    return {{fminf(a.lo.x, b.lo.x), fminf(a.lo.y, b.lo.y), fminf(a.lo.z, b.lo.z)},
            {fmaxf(a.hi.x, b.hi.x), fmaxf(a.hi.y, b.hi.y), fmaxf(a.hi.z, b.hi.z)}};
  }
};

void fuseBoundingBox(Trial& trial, Array<float> verts) {
  if (trial.misaligned) return;
  const auto* first = reinterpret_cast<const float4*>(verts.begin);
  const Box empty{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  Box box{};
  trial.timeFused([&] {
    box = thrust::transform_reduce(thrustPolicy(trial), first, first + verts.count / kVertexItems, BoxOfVertex(), empty,
                                   Enclose());
  });
  trial.expect("lo", box.lo);
  trial.expect("hi", box.hi);
}

struct Statistics {
  float total;
  float squares;
  float lowest;
  float highest;
  int below;
};

struct MergeStatistics {
  __host__ __device__ Statistics operator()(const Statistics& a, const Statistics& b) const {
    return {a.total + b.total, a.squares + b.squares, fminf(a.lowest, b.lowest), fmaxf(a.highest, b.highest),
            a.below + b.below};
  }
};

/// Four at a time is quickest. Over single floats, CUB 3.2 faults on an accumulator as wide as this one.
struct StatisticsOfFour {
  __host__ __device__ Statistics of(float x) const { return {x, x * x, x, x, isBelow(x)}; }

  __host__ __device__ Statistics operator()(float4 v) const {
    const MergeStatistics merge;
    return merge(merge(of(v.x), of(v.y)), merge(of(v.z), of(v.w)));
  }

  Below<float> isBelow;
};

template <typename T>
void expectStatistics(Trial& trial, std::array<Wide<T>, 2> sums, std::array<T, 2> extremes, int64_t below) {
  trial.expect("sums", sums, kSumTolerance<T>);
  trial.expect("extremes", extremes);
  trial.expect("below", below);
}

void fuseStatistics(Trial& trial, Array<float> xs, Below<float> isBelow) {
  if (trial.misaligned || xs.count % 4 != 0) return;
  const auto* first = reinterpret_cast<const float4*>(xs.begin);
  Statistics all{};
  trial.timeFused([&] {
    all = thrust::transform_reduce(thrustPolicy(trial), first, first + xs.count / 4, StatisticsOfFour{isBelow},
                                   Statistics{0, 0, INFINITY, -INFINITY, 0}, MergeStatistics());
  });
  expectStatistics<float>(trial, {all.total, all.squares}, {all.lowest, all.highest}, all.below);
}

}  // namespace

void boundingBox(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    auto verts = makeInput<T>(trial, "verts", Distribution::Vertices);
    std::array<const T*, kAxes> lo{};
    std::array<const T*, kAxes> hi{};
    trial.timePeer([&] {
      for (int k = 0; k < kAxes; ++k) {
        auto axis = thrust::make_transform_iterator(thrust::make_counting_iterator(0), Coordinate<T>{verts.begin + k});
        auto found = thrust::minmax_element(thrustPolicy(trial), axis, axis + verts.count / kVertexItems);
        lo[k] = verts.begin + k + kVertexItems * (found.first - axis);
        hi[k] = verts.begin + k + kVertexItems * (found.second - axis);
      }
    });
    trial.expect("lo", std::array<T, kAxes>{trial.fetch(lo[0]), trial.fetch(lo[1]), trial.fetch(lo[2])});
    trial.expect("hi", std::array<T, kAxes>{trial.fetch(hi[0]), trial.fetch(hi[1]), trial.fetch(hi[2])});
    if constexpr (std::is_same_v<T, float>) fuseBoundingBox(trial, verts);
  });
}

void fiveStatistics(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    const Below<T> isBelow = belowHalf<T>(trial);
    std::array<Wide<T>, 2> sums{};
    T* lowest = nullptr;
    T* highest = nullptr;
    int64_t below = 0;
    trial.timePeer([&] {
      auto policy = thrustPolicy(trial);
      sums[0] = thrust::reduce(policy, xs.begin, xs.end(), Wide<T>());
      sums[1] = thrust::transform_reduce(policy, xs.begin, xs.end(), Square<T>(), Wide<T>(), cuda::std::plus<>());
      const auto extremes = thrust::minmax_element(policy, xs.begin, xs.end());
      lowest = extremes.first;
      highest = extremes.second;
      below = thrust::count_if(policy, xs.begin, xs.end(), isBelow);
    });
    expectStatistics<T>(trial, sums, {trial.fetch(lowest), trial.fetch(highest)}, below);
    if constexpr (std::is_same_v<T, float>) fuseStatistics(trial, xs, isBelow);
  });
}

}  // namespace pipec::bench::peers
