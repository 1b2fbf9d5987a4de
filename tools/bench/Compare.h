#pragma once

#include <optional>

#include "tools/bench/Trial.h"

namespace pipec::bench {

/// The first position at which two columns on the GPU differ, among `want`'s. With a tolerance, which is relative, the
/// items must be `f32` or `f64`; with none, any bit counts.
std::optional<int64_t> firstDifference(Trial& trial, Scalar type, rt::Column got, rt::Column want, double tolerance);

}  // namespace pipec::bench
