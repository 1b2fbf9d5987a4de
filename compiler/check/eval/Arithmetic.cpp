#include "compiler/check/eval/Arithmetic.h"

#include <algorithm>
#include <bit>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Function.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

using ir::Op;

bool worksOnBits(Op op) { return op >= Op::Shl && op <= Op::Xor; }

bool keepsBools(Op op) { return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Min || op == Op::Max; }

Value requireBits(const Context& cx, const Value& value) {
  return value.type().is(Scalar::Bool) ? value : requireInteger(cx, value);
}

std::optional<Literal> computeLiterals(Op op, const Values& operands) {
  std::vector<Literal> literals;
  for (const Value& operand : operands) {
    if (!operand.as<Literal>()) return std::nullopt;
    literals.push_back(operand.get<Literal>());
  }
  return compute(op, literals);
}

/// The operands as IR values of the type that the operation works in.
ir::Values promote(Context& cx, Op op, const Values& operands) {
  Type type = settled(requireCommonType(cx, operands, Bools::AsNumbers));
  if (type.is(Scalar::Bool) && !keepsBools(op)) type = Type::of(Scalar::I64);
  ir::Values promoted;
  for (const Value& operand : operands) promoted.push_back(convert(cx, operand, type).get<Typed>().value);
  return promoted;
}

ir::Value shift(Context& cx, Op op, const Value& value, const Value& count) {
  const auto* literal = count.as<Literal>();
  const ir::Value places = literal ? cx.module.constant(Scalar::I64, literal->fit(Scalar::I64).value_or(~Word{0}))
                                   : cx.builder.cast(Scalar::I64, count.get<Typed>().value);
  return cx.builder.compute(op, {promote(cx, op, {value})[0], places});
}

ir::Value inLibrary(Context& cx, std::string_view function, const ir::Values& x) {
  return callLibrary(cx, function, {cx.typed(x[0]), cx.typed(x[1])}).get<Typed>().value;
}

ir::Value integerPower(Context& cx, const ir::Values& x) {
  const std::optional<Word> exponent = cx.module.constantOf(x[1]);
  if (!exponent || static_cast<int64_t>(*exponent) < 0) return inLibrary(cx, "_integer_power", x);
  ir::Value result = cx.module.constant(cx.module.scalarOf(x[0]), 1);
  for (auto bit = static_cast<int>(std::bit_width(*exponent)); bit-- > 0;) {
    result = cx.builder.compute(Op::Mul, {result, result});
    if (*exponent >> bit & 1) result = cx.builder.compute(Op::Mul, {result, x[0]});
  }
  return result;
}

ir::Value computeIntegers(Context& cx, Op op, ir::Values x) {
  ir::Builder& b = cx.builder;
  const Scalar type = cx.module.scalarOf(x[0]);
  if (ir::roundsToWhole(op) || (op == Op::Abs && isUnsigned(type))) return x[0];
  if (op == Op::Pow) return integerPower(cx, x);
  if (op == Op::Fma) return b.compute(Op::Add, {b.compute(Op::Mul, {x[0], x[1]}), x[2]});
  if (op == Op::Popcount || op == Op::LeadingZeros) return b.cast(Scalar::I64, b.compute(op, x));
  if (op == Op::FloorDiv || op == Op::Mod) {
    cx.check(b.negation(b.compute(Op::Eq, {x[1], cx.module.zero({type})})), "division by zero");
  }
  if (ir::infoOf(op).domain == ir::Domain::Floats) {
    for (ir::Value& operand : x) operand = b.cast(Scalar::F64, operand);
  }
  return b.compute(op, std::move(x));
}

ir::Value computeFloats(Context& cx, Op op, ir::Values x) {
  const Scalar type = cx.module.scalarOf(x[0]);
  if (op == Op::FloorDiv) return inLibrary(cx, "_float_floor_div", x);
  if (op == Op::Mod) return inLibrary(cx, "_float_mod", x);
  // A square is the only power that multiplying rounds correctly.
  if (op == Op::Pow && cx.module.constantOf(x[1]) == encodeFloat(type, 2)) {
    return cx.builder.compute(Op::Mul, {x[0], x[0]});
  }
  return cx.builder.compute(op, std::move(x));
}

bool isIntegerValue(const Value& value) {
  return value.as<Literal>() ? value.get<Literal>().integer() != nullptr : isInteger(value.get<Typed>().type);
}

bool isTime(const Value& value) { return value.as<Typed>() && value.get<Typed>().time != Time::None; }

/// An operand of `//` or `%`, or one that meets a time. `ns // 60e9` would lose the last digits of `ns` as a float.
Value wholeIfPossible(Context& cx, const Value& operand, const Value& other) {
  const auto* literal = operand.as<Literal>();
  if (!literal || literal->integer() || !isIntegerValue(other)) return operand;
  const std::optional<Literal> whole = literal->whole();
  if (!whole) return operand;
  if (!other.as<Typed>() || whole->fit(other.get<Typed>().type)) return *whole;
  return whole->fit(Scalar::I64) && other.get<Typed>().type != Scalar::U64 ? convert(cx, *whole, Type::of(Scalar::I64))
                                                                           : operand;
}

Value computeScalars(Context& cx, Op op, Values operands) {
  if (op == Op::FloorDiv || op == Op::Mod || (operands.size() == 2 && std::ranges::any_of(operands, isTime))) {
    operands = {wholeIfPossible(cx, operands[0], operands[1]), wholeIfPossible(cx, operands[1], operands[0])};
  }
  if (worksOnBits(op)) {
    for (Value& operand : operands) operand = requireBits(cx, operand);
  }
  if (std::optional<Literal> literal = computeLiterals(op, operands)) return checkedLiteral(cx, *std::move(literal));
  if (op == Op::Shl || op == Op::Shr) return cx.typed(shift(cx, op, operands[0], operands[1]));
  const Type common = requireCommonType(cx, operands, Bools::AsNumbers);
  if ((common.is(Scalar::F16) || common.is(Scalar::BF16)) && std::ranges::any_of(operands, isIntegerValue)) {
    // So few digits could not hold a length or a count.
    for (Value& operand : operands) {
      operand = convert(cx, isIntegerValue(operand) ? operand : convert(cx, operand, common), Type::of(Scalar::F32));
    }
    return convert(cx, computeScalars(cx, op, operands), common);
  }
  ir::Values x = promote(cx, op, operands);
  const bool floats = isFloat(cx.module.scalarOf(x[0]));
  const Value result = cx.typed(floats ? computeFloats(cx, op, std::move(x)) : computeIntegers(cx, op, std::move(x)));
  return common.isTime() && (op == Op::Min || op == Op::Max) ? convert(cx, result, common) : result;
}

}  // namespace

Value arithmetic(Context& cx, Op op, const Values& operands) {
  return eachScalar(cx, operands, [&](const Values& scalars) { return computeScalars(cx, op, scalars); });
}

Value invert(Context& cx, const Value& operand) {
  return eachScalar(cx, {operand}, [&](const Values& scalars) {
    const Value bits = requireBits(cx, scalars[0]);
    const Value ones = Literal::ofInteger(-1);
    return computeScalars(cx, Op::Xor, {bits, bits.as<Typed>() ? cast(cx, ones, bits.get<Typed>().type) : ones});
  });
}

Value bitCast(Context& cx, const Value& operand, const Value& typeName) {
  const auto* to = typeName.as<FunctionPtr>() ? std::get_if<Type>(&typeName.get<FunctionPtr>()->body) : nullptr;
  if (!to || to->kind != Type::Kind::Scalar) cx.fail(kWrongKind, "the name of a number type", typeName.type());
  return eachScalar(cx, {operand}, [&](const Values& scalars) {
    const Typed from = settle(cx, scalars[0]).get<Typed>();
    if (bytesOf(from.type) != bytesOf(to->scalar) || from.type == Scalar::Bool || to->is(Scalar::Bool)) {
      fail(cx.place.range, kBitCast, Type::of(from.type), *to);
    }
    return Value(Typed{cx.builder.bitcast(to->scalar, from.value), to->scalar, to->time});
  });
}

Value checkedLiteral(const Context& cx, Literal literal) {
  if (literal.isTooLarge()) cx.fail(kLiteralTooLarge, limits::kLiteralBits);
  return literal;
}

}  // namespace pipec::checker
