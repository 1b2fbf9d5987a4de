#include "compiler/codegen/Exponentials.h"

#include <bit>
#include <limits>
#include <numbers>

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

using ir::Op;
using std::numbers::ln2, std::numbers::log2e;

constexpr int kFractionBits = 52, kBias = 1023;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value number(Value like, double value) { return like.k->constant(Scalar::F64, std::bit_cast<Word>(value)); }
Value times(Value a, Value b) { return compute(Op::Mul, Scalar::F64, {a, b}); }
Value times(Value a, double b) { return times(a, number(a, b)); }
Value over(Value a, Value b) { return compute(Op::Div, Scalar::F64, {a, b}); }

/// A NaN stays one.
Value clamped(Value x, double reach) {
  const Value least = number(x, -reach), most = number(x, reach);
  const Value raised = select(x < least, least, x);
  return select(raised > most, most, raised);
}

/// With the factors from the constant term up.
Value polynomial(Value x, const std::vector<double>& factors) {
  Value total = number(x, factors.back());
  for (const double factor : llvm::drop_begin(llvm::reverse(factors))) {
    total.raw = builderOf(x).CreateIntrinsic(llvm::Intrinsic::fmuladd, {x.raw->getType()},
                                             {total.raw, x.raw, number(x, factor).raw});
  }
  return total;
}

/// Taylor's series covers the distance to the nearest whole power.
Value twoToThe(Value power) {
  constexpr int kDegree = 9;
  constexpr double kBeyondSingles = 200;
  // A sum with this has its whole part in its lowest bits.
  constexpr double kRounder = 0x1.8p52;
  power = clamped(power, kBeyondSingles);
  const Value rounded = power + number(power, kRounder);
  std::vector<double> factors{1};
  for (int i = 1; i <= kDegree; ++i) factors.push_back(factors.back() * ln2 / i);
  const Value whole = ((rounded.as(Scalar::U64) + kBias) << kFractionBits).as(Scalar::F64);
  return times(polynomial(power - (rounded - number(power, kRounder)), factors), whole);
}

/// For `m` near 1, `ln(m)` is `2 * atanh(s)` with `s = (m - 1) / (m + 1)`, whose series has only odd powers.
Value binaryLogarithm(Value x) {
  constexpr int kDegree = 13;
  const Value bits = x.as(Scalar::I64);
  const Value exponent = (bits - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2)) >> kFractionBits;
  const Value m = (bits - (exponent << kFractionBits)).as(Scalar::F64);
  const Value s = over(m - number(x, 1), m + number(x, 1));
  std::vector<double> factors;
  for (int i = 1; i <= kDegree; i += 2) factors.push_back(2 * log2e / i);
  const Value usual = exponent.to(Scalar::I32).to(Scalar::F64) + times(s, polynomial(times(s, s), factors));
  const Value negative = select(x < number(x, 0), number(x, std::numeric_limits<double>::quiet_NaN()), x);
  const Value unusual = select(x == number(x, 0), number(x, -kInfinity), negative);
  return select((x > number(x, 0)) & (x < number(x, kInfinity)), usual, unusual);
}

Value hyperbolicTangent(Value x) {
  // Below this the difference would lose its digits, and the result rounds to `x`.
  constexpr double kTiny = 1e-4;
  const Value grown = twoToThe(times(x, 2 * log2e));
  const Value isTiny = compute(Op::Abs, Scalar::F64, {x}) < number(x, kTiny);
  return select(isTiny, x, over(grown - number(x, 1), grown + number(x, 1)));
}

/// Without its factor `exp(-x * x)`, the series has only positive terms, so that none cancel.
Value errorFunction(Value x) {
  constexpr int kDegree = 47;
  // From here on the result rounds to one.
  constexpr double kSaturated = 4;
  x = clamped(x, kSaturated);
  const Value square = times(x, x);
  std::vector<double> factors{2 * std::numbers::inv_sqrtpi};
  for (int i = 1; i <= kDegree; ++i) factors.push_back(factors.back() * 2 / ((2 * i) + 1));
  return times(times(x, twoToThe(times(square, -log2e))), polynomial(square, factors));
}

}  // namespace

std::optional<Value> inStraightCode(Op op, Value single) {
  const auto wide = [&] { return single.to(Scalar::F64); };
  switch (op) {
    case Op::Exp: return twoToThe(times(wide(), log2e)).to(Scalar::F32);
    case Op::Exp2: return twoToThe(wide()).to(Scalar::F32);
    case Op::Log: return times(binaryLogarithm(wide()), ln2).to(Scalar::F32);
    case Op::Log2: return binaryLogarithm(wide()).to(Scalar::F32);
    case Op::Log10: return times(binaryLogarithm(wide()), ln2 * std::numbers::log10e).to(Scalar::F32);
    case Op::Tanh: return hyperbolicTangent(wide()).to(Scalar::F32);
    case Op::Erf: return errorFunction(wide()).to(Scalar::F32);
    default: return std::nullopt;
  }
}

}  // namespace pipec::codegen
