#include "compiler/check/intrinsics/Sweeps.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/ir/Monoid.h"

namespace pipec::checker {
namespace {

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

/// A count or a total that starts from a literal is not meant to wrap with the bytes that it takes in.
Type widenedFromLiterals(Type state, const Type& init) {
  if (init.kind == Type::Kind::Integer && isInteger(state.scalar) && bytesOf(state.scalar) <= 2)
    return Type::of(Scalar::I64);
  for (size_t i = 0; i < state.parts.size(); ++i) state.parts[i] = widenedFromLiterals(state.parts[i], init.parts[i]);
  return state;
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
      const Value before = convert(cx, init, state);
      const Value after = call(cx, step, {before, itemAt(cx, items, position)});
      next = requireCommonType(cx, {before, after});
      return ir::Values{};
    });
    if (next == state) next = widenedFromLiterals(settled(next), init.type());
    if (next == state) return next;
    state = std::move(next);
  }
}

ir::Values seeded(Context& cx, const Combiner& combiner, const ir::Partial& part) {
  return resultOf(cx.builder, combiner.start, part, combiner.region);
}

Value emitScan(Context& cx, const Combiner& combiner, Yield yield,
               const std::function<ir::Partials(ir::Value position)>& partials) {
  return emitSweep(cx, combiner.items.length, combiner.state, yield, [&](ir::Value position) {
    const ir::Partials running = partials(position);
    return seeded(cx, combiner, yield == Yield::Inclusive ? running.after : running.before);
  });
}

}  // namespace

Value sweep(Context& cx, const Combiner& combiner, Yield yield) {
  ir::Builder& b = cx.builder;
  const auto partials = [&](ir::Value position) {
    return combine(b, combiner.leavesAt(cx, position), combiner.region);
  };
  if (yield != Yield::Total) return emitScan(cx, combiner, yield, partials);

  ir::Partial total;
  const auto isFlagged = [&] { return !cx.module.constantOf(total.present); };
  total.values = b.pass(combiner.items.length, [&](ir::Value position) {
    total = partials(position).total;
    return isFlagged() ? ir::join(total.values, {total.present}) : total.values;
  });
  if (isFlagged()) {
    total.present = total.values.back();
    total.values.pop_back();
  }
  return unflatten(combiner.state, seeded(cx, combiner, total));
}

Value scanRuns(Context& cx, const Combiner& combiner, const Array& heads, Yield yield) {
  return emitScan(cx, combiner, yield, [&](ir::Value position) {
    const ir::Value isHead = cx.builder.at(heads.columns[0], position);
    return combineRuns(cx.builder, isHead, combiner.leavesAt(cx, position), combiner.region);
  });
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
