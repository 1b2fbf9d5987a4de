#include "compiler/split/Stages.h"

#include <utility>
#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;

namespace {

/// This chunk of the stage's array, for that code to work on.
Values chunkOf(Context& cx, const Stmt& stmt, const Region& code) {
  Builder& b = cx.builder;
  const Values columns(stmt.operands.begin() + 1, stmt.operands.end());
  const Space space = cx.spaceOf(stmt.operands[0]);
  const Value length = b.select(cx.guards.forChunk(code.body, columns), space.length, b.integer(0));
  return join({length}, cx.columnsIn(space, columns));
}

Values emitSummary(Context& cx, const Stmt& stmt, const Summary& node) {
  Builder& b = cx.builder;
  const Values share = apply(b, node.compute, chunkOf(cx, stmt, node.compute));
  const Merged merged = cx.state.define(b, *node.carrier, share, node.merge);
  if (node.isLeading) {
    const Values earlier = cx.state.carried(b, merged.field, *node.carrier);
    const Values soFar = apply(b, node.carrier->store, apply(b, node.merge, join(earlier, share)));
    const Values totals = cx.state.read(b, Role::Total, merged.field);
    for (const auto [total, own] : llvm::zip(totals, soFar)) cx.leads[total] = {cx.spaceOf(stmt.operands[0]).cut, own};
  }
  return merged.total;
}

}  // namespace

Values emitSlice(Context& cx, const Stmt& stmt, const Slice& node) {
  Builder& b = cx.builder;
  const auto count = [&](Value items) { return apply(b, node.count, {items})[0]; };
  // The slice's items from number `first` on, out of columns that start at `base`.
  const auto choose = [&](const Values& columns, Value base, Value first, Value length) {
    return b.map(length, [&](Value position) {
      const Value index = apply(b, node.index, {b.compute(Op::Add, {position, first})})[0];
      return b.at(columns, b.compute(Op::Sub, {index, base}));
    });
  };
  const Value total = count(node.array[0]);
  const Value zero = b.integer(0);
  const std::span<const Value> columns = std::span(stmt.operands).subspan(1);
  if (!cx.spaces.anyChunked(columns)) {
    return join({total},
                choose({node.array.begin() + 1, node.array.end()}, zero, zero, b.compute(Op::Max, {total, zero})));
  }
  const Space from = cx.spaceOf(stmt.operands[0]);
  const Value first = count(from.base);
  const Value end = count(b.compute(Op::Add, {from.base, from.length}));
  const Value length = b.compute(Op::Max, {b.compute(Op::Sub, {end, first}), zero});
  const Values views = choose(cx.columnsIn(from, columns), from.base, first, length);
  // Slices that count alike are cut alike, and the builder gives equal code one name.
  const Cut cut = join(from.cut, b.map(zero, [&](Value items) { return Values{count(items)}; }));
  cx.spaces.ofLength[stmt.results[0]] = {cut, first, length};
  for (const Value column : std::span(stmt.results).subspan(1)) cx.spaces.columns[column] = cut;
  return join({total}, views);
}

Values emitCarry(Context& cx, const Stmt& stmt, const Carry& node) {
  Builder& b = cx.builder;
  const Values chunk = chunkOf(cx, stmt, node.step);
  const Field tail = cx.state.addField(node.carrier->type);
  const Values earlier = cx.state.carried(b, tail, *node.carrier);
  Values items = apply(b, node.step, join(join(earlier, chunk), {cx.state.isLast(b)}));
  const Values left(items.begin() + std::ssize(stmt.results), items.end());
  cx.state.define(b, tail, apply(b, node.carrier->store, left),
                  [](const Values&, const Values& later) { return later; });

  // A step that gives an item for each of the chunk's keeps the array's cut.
  Space space = cx.spaceOf(stmt.operands[0]);
  if (node.step.results[0] == node.step.params[chunk.size()]) {
    items[0] = node.array[0];
    cx.spaces.ofLength[stmt.results[0]] = space;
  } else {
    space.cut.push_back(stmt.results[0]);
    items[0] = cx.addSpace(stmt.results[0], space.cut, items[0]);
  }
  for (const Value column : std::span(stmt.results).subspan(1)) cx.spaces.columns[column] = space.cut;
  return items;
}

Values emitOnChunk(Context& cx, const Stmt& stmt, Node node) {
  if (const auto* summary = std::get_if<Summary>(&node)) return emitSummary(cx, stmt, *summary);
  auto& grouping = std::get<GroupBy>(node);
  grouping.array = chunkOf(cx, stmt, grouping.sorted);
  return cx.builder.emit(std::move(node));
}

void emitStreamed(Context& cx, const Output& output) {
  const Module::Port& port = cx.builder.module().outputs[output.output];
  if (port.name.empty()) cx.refuse(kPrints);
  const std::span<const Value> old = output.leaves;
  Values leaves = cx.scope.mapped(output.leaves);
  for (const auto& [array, length, end] : membersOf(port.type)) {
    if (!cx.spaces.anyChunked(old.subspan(length, end - length))) cx.refuse(kMixedOutput);
    const Space space = cx.spaceOf(old[length]);
    leaves[length] = space.length;
    for (const Member& field : membersOf(array.parts[0], length + 1)) {
      // Rows were stored anew, but a column of scalars may still be a small input itself.
      if (field.type.kind != rt::Type::Kind::Scalar) continue;
      leaves[field.first] = cx.builder.materialize(cx.columnsIn(space, old.subspan(field.first, 1)), space.length)[0];
    }
  }
  cx.state.streamOutput(output.output);
  cx.builder.emit(Output{output.output, std::move(leaves)});
}

}  // namespace pipec::split
