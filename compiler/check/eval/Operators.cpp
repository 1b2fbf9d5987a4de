#include "compiler/check/eval/Operators.h"

#include <algorithm>

#include "compiler/check/eval/Arithmetic.h"
#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Compare.h"
#include "compiler/check/eval/Convert.h"

namespace pipec::checker {
namespace {

using ast::BinaryOp;
using ir::Op;

bool isText(const Value& value) { return value.as<Array>() && value.get<Array>().type.text; }

/// Going byte by byte would give an answer, but never the one that was meant.
void refuseTexts(const Context& cx, BinaryOp op, const Value& left, const Value& right) {
  if (!holdsText(left.type()) || !holdsText(right.type())) return;
  cx.fail(kTextArithmetic, spelling(op),
          op == BinaryOp::Add ? "to join them, write `concat(a, b)`" : "for their bytes as numbers, write `u8(a)`");
}

/// Applies the operation item by item at any depth, but not to the bytes of a `str`, nor to bytes that meet one.
Value eachWhole(Context& cx, const Values& operands, const Operation& operation) {
  const bool meetsText = std::ranges::any_of(operands, isText);
  const auto spreads = [&](const Array& array) { return !meetsText || !array.type.isBytes(); };
  if (std::ranges::none_of(operands, [&](const Value& v) { return v.as<Array>() && spreads(v.get<Array>()); })) {
    return operation(operands);
  }
  return eachItem(cx, operands, spreads, [&](const Values& items) { return eachWhole(cx, items, operation); });
}

ir::Value compareWhole(Context& cx, BinaryOp op, const Value& a, const Value& b) {
  if (op == BinaryOp::Lt) return isLess(cx, Order::Ieee, a, b);
  if (op == BinaryOp::Le) return isLessOrEqual(cx, Order::Ieee, a, b);
  if (op == BinaryOp::Gt || op == BinaryOp::Ge) {
    // Records compare in the left operand's order of fields, which swapping the operands must not change.
    const Values met = a.as<Fields>() ? meetToCompare(cx, a, b) : Values{a, b};
    return compareWhole(cx, op == BinaryOp::Gt ? BinaryOp::Lt : BinaryOp::Le, met[1], met[0]);
  }
  const ir::Value equal = isEqual(cx, Order::Ieee, a, b);
  return op == BinaryOp::Eq ? equal : cx.builder.negation(equal);
}

/// A `str` beside a number or an array of other numbers is only its bytes.
Value seenBeside(const Context& cx, const Value& value, const Value& other) {
  if (!isText(value)) return value;
  const Type type = other.type();
  if (const Type& item = type.isArray() ? type.item() : type; item.isTime()) cx.fail(kTextForTime, item);
  if (type.isBytes() || arrayDepth(type) > 1) return value;
  Array bytes = value.get<Array>();
  bytes.type.text = false;
  return bytes;
}

Value compare(Context& cx, BinaryOp op, const Value& left, const Value& right) {
  return eachWhole(cx, {seenBeside(cx, left, right), seenBeside(cx, right, left)}, [&](const Values& x) {
    const bool textMeetsNumber = (isText(x[0]) && x[1].type().isNumber()) || (isText(x[1]) && x[0].type().isNumber());
    return textMeetsNumber ? compare(cx, op, x[0], x[1]) : cx.typed(compareWhole(cx, op, x[0], x[1]));
  });
}

Value logic(Context& cx, Op op, const Value& left, const Value& right) {
  return eachWhole(cx, {left, right}, [&](const Values& x) {
    return cx.typed(cx.builder.compute(op, {requireBool(cx, x[0]), requireBool(cx, x[1])}));
  });
}

}  // namespace

Value applyUnary(Context& cx, ast::UnaryOp op, const Value& operand) {
  switch (op) {
    case ast::UnaryOp::Negate:
      if (holdsText(operand.type())) cx.fail(kNegatedText);
      return arithmetic(cx, Op::Neg, {operand});
    case ast::UnaryOp::Invert: return invert(cx, operand);
    case ast::UnaryOp::Not: break;
  }
  if (const auto* fact = operand.as<Static>()) return Static{!fact->holds};
  return logic(cx, Op::Xor, operand, cx.typed(cx.builder.boolean(true)));
}

Value applyBinary(Context& cx, BinaryOp op, const Value& left, const Value& right) {
  const auto compute = [&](Op operation) { return arithmetic(cx, operation, {left, right}); };
  const auto calculate = [&](Op operation) {
    refuseTexts(cx, op, left, right);
    return compute(operation);
  };
  switch (op) {
    case BinaryOp::Or: return logic(cx, Op::Or, left, right);
    case BinaryOp::And: return logic(cx, Op::And, left, right);
    case BinaryOp::BitOr: return compute(Op::Or);
    case BinaryOp::BitXor: return compute(Op::Xor);
    case BinaryOp::BitAnd: return compute(Op::And);
    case BinaryOp::Shl: return compute(Op::Shl);
    case BinaryOp::Shr: return compute(Op::Shr);
    case BinaryOp::Add: return calculate(Op::Add);
    case BinaryOp::Sub: return calculate(Op::Sub);
    case BinaryOp::Mul: return calculate(Op::Mul);
    case BinaryOp::Div: return calculate(Op::Div);
    case BinaryOp::FloorDiv: return calculate(Op::FloorDiv);
    case BinaryOp::Mod: return calculate(Op::Mod);
    case BinaryOp::Pow: return calculate(Op::Pow);
    case BinaryOp::Eq:
    case BinaryOp::Ne:
    case BinaryOp::Lt:
    case BinaryOp::Le:
    case BinaryOp::Gt:
    case BinaryOp::Ge: break;
  }
  return compare(cx, op, left, right);
}

Value extreme(Context& cx, Op op, const Value& a, const Value& b) {
  return eachWhole(cx, {a, b}, [&](const Values& x) {
    if (x[0].type().isNumber() && x[1].type().isNumber()) return arithmetic(cx, op, x);
    const Values met = meet(cx, x, Bools::AsNumbers);
    const size_t lower = op == Op::Min ? 1 : 0;
    return choose(cx, isLess(cx, Order::Key, met[lower], met[1 - lower]), met[1], met[0]);
  });
}

Value where(Context& cx, const Value& condition, const Value& then, const Value& otherwise) {
  const auto spreads = [](const Array& array) { return !array.type.text; };
  const auto isSpread = [&](const Value& value) { return value.as<Array>() && spreads(value.get<Array>()); };
  const auto chooseWhole = [&](const Values& x) { return choose(cx, requireBool(cx, x[0]), x[1], x[2]); };
  const Values operands = {condition, then, otherwise};
  if (std::ranges::none_of(operands, isSpread)) return chooseWhole(operands);
  return eachItem(cx, operands, spreads, [&](const Values& x) {
    const bool choosesRows = !x[0].as<Array>() && x[1].as<Array>() && x[2].as<Array>();
    return choosesRows ? chooseWhole(x) : where(cx, x[0], x[1], x[2]);
  });
}

}  // namespace pipec::checker
