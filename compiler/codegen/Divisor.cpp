#include "compiler/codegen/Divisor.h"

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

Value magnitudeOf(Value value) { return compute(ir::Op::Abs, value.type, {value}).as(Scalar::U64); }

/// The upper 64 bits of the product.
Value highProduct(Value a, Value b) {
  llvm::IRBuilder<>& builder = builderOf(a);
  llvm::Type* wide = builder.getInt128Ty();
  llvm::Value* left = builder.CreateZExt(a.raw, wide);
  llvm::Value* product = builder.CreateMul(left, builder.CreateZExt(b.raw, wide));
  return {a.k, builder.CreateTrunc(builder.CreateLShr(product, 64), a.raw->getType()), a.type};
}

}  // namespace

Divisor::Divisor(Value divisor)
    : divisor_(divisor),
      magnitude_(max(magnitudeOf(divisor), 1)),
      reciprocal_(divisor.k->constant(Scalar::U64, ~Word{0}) / magnitude_) {}

// The reciprocal is short of 2^64 / magnitude by at most 1, and so the estimate is short of the quotient by at most 1.
Value Divisor::unsignedQuotientOf(Value dividend) const {
  const Value estimate = highProduct(dividend, reciprocal_);
  return estimate + (dividend - (estimate * magnitude_) >= magnitude_).to(Scalar::U64);
}

Value Divisor::quotientOf(Value dividend, bool areNatural) const {
  if (areNatural || !isSigned(dividend.type)) return unsignedQuotientOf(dividend.as(Scalar::U64)).as(dividend.type);
  // Below zero, rounding down gives the complement of (|dividend| - 1) / |divisor|.
  const Value isNegative = ((dividend ^ divisor_) < 0) & (dividend != 0);
  const Value quotient = unsignedQuotientOf(magnitudeOf(dividend) - isNegative.to(Scalar::U64)).as(dividend.type);
  return select(isNegative, quotient ^ -1, quotient);
}

}  // namespace pipec::codegen
