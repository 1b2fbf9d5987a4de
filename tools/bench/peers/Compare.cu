#include "tools/bench/peers/Compare.h"
#include "tools/bench/peers/Trial.h"

namespace pipec::bench {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocks = 4096;

__device__ long long firstFound;

template <typename T>
__global__ void findDifference(Field got, Field want, int64_t count, double tolerance) {
  for (int64_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads) {
    const T ours = *reinterpret_cast<const T*>(got.first + i * got.stride);
    const T theirs = *reinterpret_cast<const T*>(want.first + i * want.stride);
    if (ours == theirs || (tolerance > 0 && fabs(double(ours) - double(theirs)) <= tolerance * fabs(double(theirs))))
      continue;
    atomicMin(&firstFound, i);
    return;
  }
}

auto kernelFor(int bytes, double tolerance) {
  if (tolerance > 0) return bytes == 4 ? findDifference<float> : findDifference<double>;
  if (bytes <= 2) return bytes == 1 ? findDifference<uint8_t> : findDifference<uint16_t>;
  return bytes == 4 ? findDifference<uint32_t> : findDifference<uint64_t>;
}

}  // namespace

std::optional<int64_t> firstDifference(Field got, Field want, int64_t count, int bytes, double tolerance) {
  check(cudaDeviceSynchronize());
  long long first = count;
  check(cudaMemcpyToSymbol(firstFound, &first, sizeof first));
  kernelFor(bytes, tolerance)<<<kBlocks, kThreads>>>(got, want, count, tolerance);
  check(cudaGetLastError());
  check(cudaMemcpyFromSymbol(&first, firstFound, sizeof first));
  return first < count ? std::optional<int64_t>(first) : std::nullopt;
}

}  // namespace pipec::bench
