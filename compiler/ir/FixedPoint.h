// Floats as integers, whose sums are the same in any order.
//
// An item is scaled by a power of two to below 4, and cut into *digits*: signed integers so short that no sum of them
// overflows. The cutting is Rump, Ogita and Oishi's extraction, by adding a large constant and taking it off again.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// The exponent field of an `f64`, as an `i32`.
Value exponentOf(Builder& builder, Value item);
constexpr int64_t kExponentOfOne = 1023;
constexpr int64_t kExponentOfInfinity = 2047;

/// The power of two that takes `f64`s with at most this exponent field to below 4.
Value scaleFor(Builder& builder, Value exponent);

class FixedPoint {
 public:
  /// For sums of up to `items` items, each cut into so many digits.
  FixedPoint(Builder& builder, Value items, int digits);

  /// The least scaled magnitude from which on the digits hold all of an item with that many significant bits.
  Value leastExact(int precision) const;
  /// As `i64`s, the most significant first. What is left over is dropped.
  Values digitsOf(Value scaled) const;
  /// The scaled total, from the sums of digits.
  Value valueOf(const Values& sums) const;

 private:
  Builder& b_;
  Values units_;     ///< What one is worth in each digit.
  Values rounders_;  ///< Numbers whose last place is that unit.
};

}  // namespace pipec::ir
