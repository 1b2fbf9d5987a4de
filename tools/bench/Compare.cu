#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include "tools/bench/Compare.h"
#include "tools/bench/Inputs.cuh"

namespace pipec::bench {
namespace {

/// Gives a position if the items there differ, and the length if not.
struct PositionIfDifferent {
  rt::Column got;
  rt::Column want;
  int itemBytes;
  double tolerance;

  __host__ __device__ int64_t operator()(int64_t i) const {
    const char* ours = reinterpret_cast<const char*>(got.address + i * got.stride);
    const char* theirs = reinterpret_cast<const char*>(want.address + i * want.stride);
    return (tolerance > 0 ? near(ours, theirs) : identical(ours, theirs)) ? want.count : i;
  }

  __host__ __device__ bool near(const char* ours, const char* theirs) const {
    return fabs(floatAt(ours) - floatAt(theirs)) <= tolerance * fabs(floatAt(theirs));
  }

  __host__ __device__ bool identical(const char* ours, const char* theirs) const {
    bool same = true;
    for (int byte = 0; byte < itemBytes; ++byte) same &= ours[byte] == theirs[byte];
    return same;
  }

  __host__ __device__ double floatAt(const void* item) const {
    return itemBytes == sizeof(float) ? *static_cast<const float*>(item) : *static_cast<const double*>(item);
  }
};

}  // namespace

std::optional<int64_t> firstDifference(Trial& trial, Scalar type, rt::Column got, rt::Column want, double tolerance) {
  thrust::counting_iterator<int64_t> positions(0);
  int64_t first =
      thrust::transform_reduce(thrustPolicy(trial), positions, positions + want.count,
                               PositionIfDifferent{got, want, bytesOf(type), tolerance}, want.count, cuda::minimum<>());
  return first < want.count ? std::optional(first) : std::nullopt;
}

}  // namespace pipec::bench
