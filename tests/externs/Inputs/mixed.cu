// Functions of every kind of argument, which the tests take from this file, and from its PTX.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <cstdio>

struct Inner {
  int8_t small;
  double wide;
};

struct Mixed {
  bool flag;
  uint8_t byte;
  int16_t shorter;
  Inner inner;
  float real;
};

__device__ Mixed changed(Mixed m, int8_t step) {
  return {
      !m.flag, uint8_t(m.byte + 3), int16_t(m.shorter * step), {int8_t(m.inner.small - 1), m.inner.wide * 2}, -m.real};
}

__device__ int64_t widened(int16_t a, uint16_t b, bool negates) { return (negates ? -1 : 1) * int64_t{a} * b * 1000; }

__device__ float4 turned(float4 v) { return {v.w, v.x, v.y, v.z}; }

__device__ __half halved(__half x) { return x * __float2half(0.5F); }

namespace number {
template <class T>
__device__ T gcd(T a, T b) {
  while (b != 0) {
    const T rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
template __device__ int gcd(int, int);
}  // namespace number

__device__ const float kWeights[] = {0.5F, 0.25F, 0.25F};

__noinline__ __device__ float wave(float x) { return std::sin(x); }

__device__ float noisy(float x) {
  if (x < 0) printf("%f\n", x);
  return wave(x) * kWeights[int(x) % 3];
}

__device__ float softplus(float x) { return x > 20 ? x : __logf(1 + __expf(x)); }

extern "C" __global__ void add(int n, double scale, const float* __restrict__ xs, float* ys, unsigned* count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) ys[i] += scale * noisy(xs[i]);
  if (i < n) atomicAdd(count, 1);
}

__global__ void flip(const float* from, float* to, int w, int h) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) to[x * h + y] = from[y * w + x];
}
