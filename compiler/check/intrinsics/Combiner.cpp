#include "compiler/check/intrinsics/Combiner.h"
#include <utility>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Function.h"
#include "compiler/ir/Monoid.h"

namespace pipec::checker {
namespace {

using ast::BinaryOp;

void requireAssociative(const Context& cx, const Value& op) {
  const auto* bare = std::get_if<BinaryOp>(&op.get<FunctionPtr>()->body);
  if (!bare) return;
  for (const BinaryOp other : {BinaryOp::Sub, BinaryOp::Div, BinaryOp::FloorDiv, BinaryOp::Mod, BinaryOp::Pow}) {
    if (*bare == other) fail(cx.place.range, kNotAssociative, cx.place.stage, spelling(other));
  }
}

/// Gives the scalars of a type that holds no array those types, in order.
void retype(Type& type, std::span<const Scalar>& scalars) {
  if (!type.hasFields()) type.scalar = std::exchange(scalars, scalars.subspan(1)).front();
  for (Type& part : type.parts) retype(part, scalars);
}

/// Dates stay dates only where the operator gives them, as `max` does and `+` does not.
void keepTimesOf(const Type& result, Type& state) {
  if (!result.isLiteral() && result.time != state.time) state.time = Time::None;
  const auto match = matchFields(state, result);
  for (size_t i = 0; match && i < match->size(); ++i) keepTimesOf(result.parts[(*match)[i]], state.parts[i]);
}

}  // namespace

void requireScalarState(const Context& cx, const Type& state) {
  if (arrayDepth(state) > 0) fail(cx.place.range, kArrayInState, cx.place.stage, state);
}

ir::Region binaryRegion(Context& cx, const Type& left, const Type& right, const Operation& body) {
  const auto nested = cx.inside(Construct::Callback);
  return cx.builder.region(scalarLeaves({.kind = Type::Kind::Tuple, .parts = {left, right}}), [&](const auto& params) {
    return flatten(body({unflatten(left, params), unflatten(right, std::span(params).subspan(leafCount(left)))}));
  });
}

ir::Region operatorRegion(Context& cx, const Value& op, const Type& state) {
  requireScalarState(cx, state);
  return binaryRegion(cx, state, state, [&](const Values& x) { return coerce(cx, call(cx, op, x), state); });
}

Combiner::Combiner(Context& cx, const Array& items, const Value& op, const std::optional<Value>& init)
    : items(items), state(settled(items.type.item())) {
  requireAssociative(cx, op);
  requireScalarState(cx, state);
  if (init) state = settled(requireCommonType(cx, {zeroOf(cx, state), *init}, Bools::AsNumbers));
  Type result;
  region = binaryRegion(cx, state, state, [&](const Values& x) {
    const Value combined = call(cx, op, x);
    result = combined.type();
    return coerce(cx, combined, state);
  });
  keepTimesOf(result, state);
  const std::vector<Scalar> types = ir::operandTypesOf(cx.module, region);
  std::span<const Scalar> unused = types;
  retype(operand = state, unused);
  if (init) start = flatten(convert(cx, *init, operand));
}

ir::Values Combiner::leavesAt(Context& cx, ir::Value position) const {
  return flatten(convert(cx, itemAt(cx, items, position), operand));
}

}  // namespace pipec::checker
