#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace pipec::bench {

/// One field of each item of an array on the GPU.
struct Field {
  const std::byte* first;
  int64_t stride;
};

/// The first position at which two fields of `bytes` bytes differ, once the GPU is idle. With a tolerance, which is
/// relative, they must be `f32` or `f64`; with none, any bit counts.
std::optional<int64_t> firstDifference(Field got, Field want, int64_t count, int bytes, double tolerance);

}  // namespace pipec::bench
