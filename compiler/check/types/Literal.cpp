#include "compiler/check/types/Literal.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compiler/limits/Budget.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

using ir::Op;
using llvm::APFloat;
using llvm::APInt;

const llvm::fltSemantics& semanticsOf(Scalar type) {
  if (type == Scalar::F16) return APFloat::IEEEhalf();
  if (type == Scalar::BF16) return APFloat::BFloat();
  return type == Scalar::F32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

APFloat roundTo(Scalar type, const APInt& integer) {
  APFloat rounded(semanticsOf(type));
  rounded.convertFromAPInt(integer, true, APFloat::rmNearestTiesToEven);
  return rounded;
}

/// Truncates and saturates, with NaN giving zero.
APInt toInteger(double real, unsigned bits, bool isUnsigned) {
  llvm::APSInt integer(bits, isUnsigned);
  bool exact = false;
  APFloat(real).convertToInteger(integer, APFloat::rmTowardZero, &exact);
  return integer;
}

/// As for long multiplication or division.
void spendOn(size_t bits) {
  const size_t words = bits / APInt::APINT_BITS_PER_WORD;
  limits::spend(limits::cost::kStep);
  limits::spend(limits::cost::kWord, words * (words + 16) / 2);
}

Literal multiply(const APInt& a, const APInt& b) {
  const unsigned bits = a.getBitWidth() + b.getBitWidth();
  spendOn(bits);
  return Literal(a.sext(bits) * b.sext(bits));
}

Literal power(const APInt& base, const APInt& exponent) {
  Literal result = Literal::ofInteger(1);
  for (unsigned bit = exponent.getActiveBits(); bit-- > 0 && !result.isTooLarge();) {
    result = multiply(*result.integer(), *result.integer());
    if (exponent[bit]) result = multiply(*result.integer(), base);
  }
  return result;
}

Literal shift(Op op, const APInt& value, const APInt& count) {
  const auto places = static_cast<unsigned>(count.getLimitedValue(limits::kLiteralBits));
  limits::spend(limits::cost::kStep, 3);
  const APInt wide = value.sext(value.getBitWidth() + limits::kLiteralBits);
  if (op == Op::Shr) return Literal(wide.ashr(count.isNegative() ? limits::kLiteralBits : places));
  return count.isNegative() ? Literal::ofInteger(0) : Literal(wide.shl(places));
}

std::optional<Literal> countBits(Op op, const Literal& operand) {
  const std::optional<Word> word = operand.fit(Scalar::I64);
  if (!word) return std::nullopt;
  return Literal::ofInteger(op == Op::Popcount ? std::popcount(*word) : std::countl_zero(*word));
}

std::optional<Literal> computeExactly(Op op, std::span<const Literal> operands) {
  unsigned bits = 1;  // Enough for a product and a sum.
  for (const Literal& operand : operands) bits += operand.integer()->getBitWidth();
  spendOn(bits);
  const APInt a = operands.front().integer()->sext(bits);
  const APInt b = operands[operands.size() > 1 ? 1 : 0].integer()->sext(bits);
  const auto quotient = [&] { return llvm::APIntOps::RoundingSDiv(a, b, APInt::Rounding::DOWN); };
  switch (op) {
    case Op::Add: return Literal(a + b);
    case Op::Sub: return Literal(a - b);
    case Op::Mul: return Literal(a * b);
    case Op::Fma: return Literal(a * b + operands[2].integer()->sext(bits));
    case Op::Neg: return Literal(-a);
    case Op::Abs: return Literal(a.abs());
    case Op::Min: return Literal(llvm::APIntOps::smin(a, b));
    case Op::Max: return Literal(llvm::APIntOps::smax(a, b));
    case Op::FloorDiv: return b.isZero() ? std::nullopt : std::optional(Literal(quotient()));
    case Op::Mod: return b.isZero() ? std::nullopt : std::optional(Literal(a - quotient() * b));
    case Op::Pow: return b.isNegative() ? std::nullopt : std::optional(power(a, b));
    case Op::Shl:
    case Op::Shr: return shift(op, a, b);
    case Op::Popcount:
    case Op::LeadingZeros: return countBits(op, operands[0]);
    case Op::And: return Literal(a & b);
    case Op::Or: return Literal(a | b);
    case Op::Xor: return Literal(a ^ b);
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::Trunc: return operands[0];
    case Op::MulHigh: return std::nullopt;
    default: throw std::logic_error("no such operation on integer literals");
  }
}

// These two agree with `_float_mod` and `_float_floor_div` in the library.

double floorModulo(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double floorDivide(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, a / b);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

double computeReal(Op op, std::span<const Literal> operands) {
  const double a = operands.front().real();
  const double b = operands[operands.size() > 1 ? 1 : 0].real();
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Fma: return std::fma(a, b, operands[2].real());
    case Op::Neg: return -a;
    case Op::Abs: return std::fabs(a);
    case Op::Min: return llvm::minimum(APFloat(a), APFloat(b)).convertToDouble();
    case Op::Max: return llvm::maximum(APFloat(a), APFloat(b)).convertToDouble();
    case Op::FloorDiv: return floorDivide(a, b);
    case Op::Mod: return floorModulo(a, b);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Trunc: return std::trunc(a);
    case Op::CopySign: return std::copysign(a, b);
    case Op::Rsqrt: return 1 / std::sqrt(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Pow: return std::pow(a, b);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log10: return std::log10(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    default: throw std::logic_error("no such operation on float literals");
  }
}

bool keepsIntegers(Op op) {
  return ir::infoOf(op).domain != ir::Domain::Floats || op == Op::Pow || op == Op::Fma || ir::roundsToWhole(op);
}

}  // namespace

Literal Literal::ofDigits(std::string_view digits, unsigned radix) {
  limits::spend(limits::cost::kWord, digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  digits = digits.substr(0, limits::kLiteralBits);  // That many are too large already.
  limits::spend(limits::cost::kWord, digits.size() * digits.size() / 16);
  return Literal(APInt(4 * digits.size() + 1, digits, radix));
}

double Literal::real() const {
  return integer() ? roundTo(Scalar::F64, *integer()).convertToDouble() : std::get<double>(value_);
}

bool Literal::isTooLarge() const { return integer() && integer()->getBitWidth() > limits::kLiteralBits; }

std::optional<Literal> Literal::whole() const {
  if (integer()) return *this;
  if (!std::isfinite(real()) || real() != std::floor(real())) return std::nullopt;
  limits::spend(limits::cost::kStep, 2);
  return Literal(toInteger(real(), limits::kLiteralBits, false));
}

std::optional<Word> Literal::fit(Scalar type) const {
  if (isFloat(type)) {
    if (integer() && roundTo(type, *integer()).isInfinity()) return std::nullopt;
    return cast(type);
  }
  const std::optional<Literal> exact = whole();
  if (!exact) return std::nullopt;
  const APInt& value = *exact->integer();
  const unsigned bits = 8 * bytesOf(type);
  const bool fits = isSigned(type) ? value.isSignedIntN(bits) : !value.isNegative() && value.isIntN(bits);
  return fits ? std::optional(cast(type)) : std::nullopt;
}

Word Literal::cast(Scalar type) const {
  if (type == Scalar::Bool) return real() != 0 ? 1 : 0;
  if (isFloat(type)) {
    return integer() ? roundTo(type, *integer()).bitcastToAPInt().getZExtValue() : encodeFloat(type, real());
  }
  const APInt bits = integer() ? integer()->sextOrTrunc(64) : toInteger(real(), 8 * bytesOf(type), isUnsigned(type));
  return wrapTo(type, bits.getZExtValue());
}

std::string Literal::toString() const {
  return integer() ? llvm::toString(*integer(), 10, true) : formatWord(Scalar::F64, cast(Scalar::F64));
}

std::partial_ordering Literal::operator<=>(const Literal& other) const {
  if (!integer() || !other.integer()) {
    // Rounding keeps an order, and can hide one only between an integer and a whole or infinite float.
    const std::partial_ordering rounded = real() <=> other.real();
    if (!std::is_eq(rounded) || (!integer() && !other.integer())) return rounded;
    if (const auto a = whole(), b = other.whole(); a && b) return *a <=> *b;
    return integer() ? 0.0 <=> other.real() : real() <=> 0.0;
  }
  return llvm::APSInt::compareValues(llvm::APSInt(*integer(), false), llvm::APSInt(*other.integer(), false)) <=> 0;
}

std::optional<Literal> compute(ir::Op op, std::span<const Literal> operands) {
  if (keepsIntegers(op) && std::ranges::all_of(operands, &Literal::integer)) return computeExactly(op, operands);
  return Literal(computeReal(op, operands));
}

}  // namespace pipec::checker
