// Random inputs, made on the GPU. A generator gives an item from its position and a seed.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <cstdint>
#include <random>

#include "tools/bench/Trial.h"

namespace pipec::bench {

inline auto thrustPolicy(Trial& trial) { return thrust::cuda::par(trial.allocator).on(trial.stream()); }

/// SplitMix64's output at a position.
__host__ __device__ inline uint64_t randomBits(uint64_t position, uint64_t seed) {
  uint64_t bits = seed + position * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// From 0 up to, but not including, 1.
struct UniformFloats {
  __host__ __device__ float operator()(int i, uint64_t seed) const { return (randomBits(i, seed) >> 40) * 0x1p-24F; }
};

/// Any value, each repeated `runLength` times.
struct UniformWords {
  int runLength = 1;
  __host__ __device__ uint32_t operator()(int i, uint64_t seed) const { return randomBits(i / runLength, seed); }
};

template <typename Generator>
struct Seeded {
  Generator generator;
  uint64_t seed;
  __host__ __device__ auto operator()(int i) const { return generator(i, seed); }
};

/// Makes the script's input `name`, afresh for each trial.
template <typename Generator>
auto makeInput(Trial& trial, const std::string& name, Generator generator) {
  auto array = trial.allocate<decltype(generator(0, 0))>(trial.items);
  thrust::tabulate(thrustPolicy(trial), array.begin, array.end(), Seeded<Generator>{generator, std::random_device()()});
  trial.inputs[name] = array.column();
  return array;
}

struct BelowHalf {
  __host__ __device__ bool operator()(float x) const { return x < 0.5F; }
};

struct IsEven {
  __host__ __device__ bool operator()(uint32_t x) const { return x % 2 == 0; }
};

}  // namespace pipec::bench
