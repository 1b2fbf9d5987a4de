#include "compiler/split/Stages.h"

#include <utility>
#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;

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

Values emitOnChunk(Context& cx, const Stmt& stmt, Node node) {
  Builder& b = cx.builder;
  const Values columns(stmt.operands.begin() + 1, stmt.operands.end());
  const Space space = cx.spaceOf(stmt.operands[0]);
  const Block& code = stmt.is<Summary>() ? stmt.as<Summary>()->compute.body : stmt.as<GroupBy>()->sorted.body;
  const Value length = b.select(cx.guards.forChunk(code, columns), space.length, b.integer(0));
  const Values chunk = join({length}, cx.columnsIn(space, columns));
  if (const auto* summary = std::get_if<Summary>(&node)) {
    return cx.state.define(b, *summary->carrier, apply(b, summary->compute, chunk), summary->merge).total;
  }
  std::get<GroupBy>(node).array = chunk;
  return b.emit(std::move(node));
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
