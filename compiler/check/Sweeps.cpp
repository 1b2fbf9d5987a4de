#include "compiler/check/Sweeps.h"

#include "compiler/check/Arrays.h"
#include "compiler/check/Call.h"
#include "compiler/check/Convert.h"
#include "compiler/check/Function.h"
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

void requireScalarState(const Context& cx, const Type& state) {
  if (arrayDepth(state) > 0) fail(cx.place.range, kArrayInState, cx.place.stage, state);
}

/// A region from the leaves of two values to those of `body` applied to them.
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

ir::Values storeAll(Context& cx, const ir::Values& items, ir::Value index, ir::Value guard) {
  ir::Values buffers;
  for (const ir::Value item : items) buffers.push_back(cx.builder.emit(ir::Store{index, item, guard})[0]);
  return buffers;
}

/// Emits a pass whose body gives the running values that `yield` asks for.
Value emitSweep(Context& cx, ir::Value length, const Type& state, Yield yield,
                const std::function<ir::Values(ir::Value position)>& running) {
  const ir::Values results = cx.builder.pass(length, [&](ir::Value position) {
    const ir::Values values = running(position);
    return yield == Yield::Total ? values : storeAll(cx, values, position, cx.builder.boolean(true));
  });
  return yield == Yield::Total ? unflatten(state, results) : Array{Type::arrayOf(state), length, results};
}

/// The value with its parts converted where the type is closed, and left as literals where it is still open.
Value convertClosedParts(Context& cx, const Value& value, const Type& type) {
  if (type.isLiteral()) return type.kind == Type::Kind::Real ? Literal(value.get<Literal>().real()) : value;
  if (!type.hasFields()) return convert(cx, value, type);
  Fields fields = value.get<Fields>();
  for (size_t i = 0; i < type.parts.size(); ++i) {
    fields.values[i] = convertClosedParts(cx, fields.values[i], type.parts[i]);
  }
  return fields;
}

/// Widens the state until it holds the step's result. A literal stays open for as long as the step leaves it so.
Type inferState(Context& cx, const Array& items, const Value& init, const Value& step) {
  const llvm::SaveAndRestore guessing(cx.guessing, true);
  const auto nested = cx.inside(Construct::Callback);
  requireData(cx, init.type());
  for (Type state = init.type();;) {
    requireScalarState(cx, state);
    Type next;
    cx.builder.overPositions([&](ir::Value position) {
      const Value before = convertClosedParts(cx, init, state);
      const Value after = call(cx, step, {before, itemAt(cx, items, position)});
      next = requireCommonType(cx, {before, after});
      return ir::Values{};
    });
    if (next == state) next = settled(next);
    if (next == state) return state;
    state = std::move(next);
  }
}

}  // namespace

Value sweep(Context& cx, const Array& items, const Value& op, const std::optional<Value>& init, Yield yield) {
  requireAssociative(cx, op);
  ir::Builder& b = cx.builder;
  Type state = settled(items.type.item());
  if (init) {
    requireScalarState(cx, state);
    state = settled(requireCommonType(cx, {zeroOf(cx, state), *init}, Bools::AsNumbers));
  }
  const ir::Region region = operatorRegion(cx, op, state);
  const ir::Values start = init ? flatten(convert(cx, *init, state)) : ir::Values{};
  const auto seeded = [&](const ir::Partial& part) { return init ? prepend(b, start, part, region) : part.values; };
  const auto partials = [&](ir::Value position) {
    return combine(b, flatten(convert(cx, itemAt(cx, items, position), state)), region);
  };
  if (yield != Yield::Total) {
    return emitSweep(cx, items.length, state, yield, [&](ir::Value position) {
      const ir::Partials running = partials(position);
      return seeded(yield == Yield::Inclusive ? running.after : running.before);
    });
  }

  ir::Partial total;
  const auto isFlagged = [&] { return !cx.module.constantOf(total.present); };
  total.values = b.pass(items.length, [&](ir::Value position) {
    total = partials(position).total;
    return isFlagged() ? ir::join(total.values, {total.present}) : total.values;
  });
  if (isFlagged()) {
    total.present = total.values.back();
    total.values.pop_back();
  }
  return unflatten(state, seeded(total));
}

Value reduceMonoid(Context& cx, const Array& items, const Value& op, const Value& identity, ir::Algebra algebra) {
  const Type& state = items.type.item();
  const ir::Values initial = flatten(coerce(cx, identity, state));
  return emitSweep(cx, items.length, state, Yield::Total, [&](ir::Value position) {
    const ir::Values item = cx.builder.at(items.columns, position);
    ir::Combine combine{algebra, initial, item, cx.builder.boolean(true), operatorRegion(cx, op, state)};
    return ir::statesOf(cx.builder.emit(std::move(combine))).total;
  });
}

Value fold(Context& cx, const Array& items, const Value& init, const Value& step, Yield yield) {
  const Type state = inferState(cx, items, init, step);
  const ir::Values initial = flatten(convert(cx, init, state));
  // A combine takes scalars only, so the step looks up a row by its position.
  const bool byPosition = arrayDepth(items.type) > 1;
  return emitSweep(cx, items.length, state, yield, [&](ir::Value position) {
    const Value fed = byPosition ? cx.typed(position) : itemAt(cx, items, position);
    ir::Region op = binaryRegion(cx, state, fed.type(), [&](const Values& x) {
      const Value item = byPosition ? itemAt(cx, items, x[1].get<Typed>().value) : x[1];
      return coerce(cx, call(cx, step, {x[0], item}), state);
    });
    ir::Combine combine{ir::Algebra::Sequential, initial, flatten(fed), cx.builder.boolean(true), std::move(op)};
    const ir::States states = ir::statesOf(cx.builder.emit(std::move(combine)));
    return yield == Yield::Total ? states.total : states.after;
  });
}

Value filter(Context& cx, const Array& items, const Value& keep) {
  const auto nested = cx.inside(Construct::Callback);
  const ir::Values results = cx.builder.pass(items.length, [&](ir::Value position) {
    const Value item = itemAt(cx, items, position);
    const ir::Value kept = requireBool(cx, call(cx, keep, {cx.typed(position), item}));
    const ir::States count = ir::count(cx.builder, kept);
    return ir::join(count.total, storeAll(cx, flatten(item), count.before[0], kept));
  });
  return unflatten(Type::arrayOf(settled(items.type.item())), results);
}

}  // namespace pipec::checker
