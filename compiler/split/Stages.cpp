#include "compiler/split/Stages.h"

#include <utility>

#include "compiler/split/MarkCode.h"
#include "compiler/split/Obstacle.h"

namespace pipec::split {
namespace {

using namespace ir;

Stage emitSlice(Context& cx, MarkCode& code, const Slice& slice, Value length, const Values& columns) {
  Builder& b = cx.builder;
  const auto count = [&](Value items) { return code.apply(slice.count, {items})[0]; };
  const Value total = count(cx.scope.mapped(length));
  if (!cx.spaces.anyChunked(columns)) {
    return {code.slice(slice, cx.scope.mapped(columns), b.integer(0), b.integer(0), total)};
  }
  const Space from = cx.spaceOf(length);
  const Value first = count(from.base);
  const Value end = count(b.compute(Op::Add, {from.base, from.length}));
  Values leaves = code.slice(slice, cx.columnsIn(from, columns), from.base, first, end);
  // Slices that count alike are cut alike, and the builder gives equal code one name.
  const Value name = b.map(b.integer(0), [&](Value items) { return Values{count(items)}; })[0];
  Space space{join(from.cut, {name}), first, std::exchange(leaves[0], total)};
  return {std::move(leaves), std::move(space)};
}

}  // namespace

Stage emitStage(Context& cx, const Mark& mark, Rewriter& rewriter, std::vector<ChunkGroups>& groups) {
  Builder& b = cx.builder;
  if (cx.spaces.anyChunked(mark.captured)) cx.refuse(kNeedsAll);
  const Values captured = cx.scope.mapped(mark.captured);
  MarkCode code(b, mark, captured);
  const Values columns(mark.source.begin() + 1, mark.source.end());
  if (const auto* slice = std::get_if<Slice>(&mark.stage)) return emitSlice(cx, code, *slice, mark.source[0], columns);

  const auto* summary = std::get_if<Summary>(&mark.stage);
  const Region& compute = summary ? summary->compute : std::get<Groups>(mark.stage).compute;
  if (!cx.spaces.anyChunked(columns)) return {rewriter.apply(compute, cx.scope.mapped(mark.source))};

  const Space space = cx.spaceOf(mark.source[0]);
  const Value length = b.select(cx.guards.forChunk(compute.body, columns), space.length, b.integer(0));
  const Values chunk = join({length}, cx.columnsIn(space, columns));
  if (summary) return {code.define(cx.state, summary->carrier, code.apply(compute, chunk), summary->merge).total};

  std::vector<Type> types = b.module().typesOf(compute.results);
  for (Type& type : types) type.stored = false;
  groups.push_back({&mark, captured, chunk, cx.state.placeholders(b, types)});
  return {groups.back().leaves};
}

}  // namespace pipec::split
