#include "compiler/ir/FixedPoint.h"

#include <algorithm>
#include <cmath>

namespace pipec::ir {
namespace {

constexpr int kFractionBits = 52;
/// A digit must leave the exponent of its rounder as it is.
constexpr int64_t kMostDigitBits = kFractionBits - 2;

Value real(Builder& b, double value) { return b.module().constant(Scalar::F64, encodeFloat(Scalar::F64, value)); }

Value withExponent(Builder& b, Value field) {
  return b.bitcast(Scalar::F64, b.compute(Op::Shl, {b.cast(Scalar::I64, field), b.integer(kFractionBits)}));
}

}  // namespace

Value exponentOf(Builder& builder, Value item) {
  const Value high = builder.compute(Op::Shr, {builder.bitcast(Scalar::I64, item), builder.integer(kFractionBits)});
  return builder.compute(
      Op::And, {builder.cast(Scalar::I32, high), builder.module().constant(Scalar::I32, kExponentOfInfinity)});
}

Value scaleFor(Builder& builder, Value exponent) {
  const auto number = [&](int64_t value) { return builder.module().constant(Scalar::I32, value); };
  const Value normal =
      builder.compute(Op::Min, {builder.compute(Op::Max, {exponent, number(1)}), number(kExponentOfInfinity - 1)});
  return withExponent(builder, builder.compute(Op::Sub, {number(kExponentOfInfinity), normal}));
}

FixedPoint::FixedPoint(Builder& builder, Value items, int digits) : b_(builder) {
  const Value spare = b_.compute(Op::Sub, {b_.compute(Op::LeadingZeros, {items}), b_.integer(1)});
  const Value bits = b_.compute(Op::Min, {spare, b_.integer(kMostDigitBits)});
  Value field = b_.integer(kExponentOfOne + 2);
  for (int digit = 0; digit < digits; ++digit) {
    field = b_.compute(Op::Sub, {field, bits});
    units_.push_back(withExponent(b_, field));
    rounders_.push_back(b_.compute(Op::Mul, {units_.back(), real(b_, std::ldexp(1.5, kFractionBits))}));
  }
}

Value FixedPoint::leastExact(int precision) const {
  return b_.compute(Op::Mul, {units_.back(), real(b_, std::ldexp(1.0, precision - 1))});
}

Values FixedPoint::digitsOf(Value scaled) const {
  Values digits;
  for (const Value rounder : rounders_) {
    const Value rounded = b_.compute(Op::Add, {scaled, rounder});
    digits.push_back(b_.compute(Op::Sub, {b_.bitcast(Scalar::I64, rounded), b_.bitcast(Scalar::I64, rounder)}));
    scaled = b_.compute(Op::Sub, {scaled, b_.compute(Op::Sub, {rounded, rounder})});
  }
  return digits;
}

Value FixedPoint::valueOf(const Values& sums) const {
  Value total = real(b_, 0);
  for (size_t digit = sums.size(); digit-- > 0;)
    total = b_.compute(Op::Add, {total, b_.compute(Op::Mul, {b_.cast(Scalar::F64, sums[digit]), units_[digit]})});
  return total;
}

}  // namespace pipec::ir
