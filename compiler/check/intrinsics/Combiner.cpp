#include "compiler/check/intrinsics/Combiner.h"

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Function.h"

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
  region = operatorRegion(cx, op, state);
  if (init) start = flatten(convert(cx, *init, state));
}

ir::Values Combiner::leavesAt(Context& cx, ir::Value position) const {
  return flatten(convert(cx, itemAt(cx, items, position), state));
}

}  // namespace pipec::checker
