#include "compiler/codegen/cpu/Walk.h"

#include "compiler/codegen/cpu/Vectors.h"

namespace pipec::codegen {
namespace {

void combine(const Walk& walk, Evaluator& item, const ir::Stmt& stmt, Value lane) {
  const Value always = walk.k.boolean(true);
  if (const auto lanes = walk.lanes.find(&stmt); lanes != walk.lanes.end()) {
    const Values before = lanes->second.get(lane);
    return lanes->second.set(lane, advance(walk.scope, *stmt.as<ir::Combine>(), before, item, always));
  }
  const Running& state = walk.running.at(&stmt);
  const Values before = state.get();
  state.advance(item, always);
  walk.bind(item, stmt, before, state.get());
}

void store(const Walk& walk, const Evaluator& item, const ir::Stmt& stmt) {
  Emitter& k = walk.k;
  const ir::Store& node = *stmt.as<ir::Store>();
  const Column& column = walk.scope.column(stmt.results[0]);
  if (node.slots) return column.storeIf(item[node.guard], item[node.index], item[node.item]);
  const Pointer place = column.items + item[node.index];
  if (node.index == walk.body.params[0]) return k.when(item[node.guard], [&] { k.store(place, item[node.item]); });
  // A filter's guard is as hard to predict as a branch can be, so what it rejects is written elsewhere. LLVM would
  // turn a choice of pointers back into a branch, but leaves one of integers alone.
  const Value kept = item[node.guard] & isWithin(item[node.index], column.capacity);
  const Value address = selectUnpredictably(kept, {place.address()}, {k.localArray(place.item, 1).address()})[0];
  k.store(k.globalArray(place.item, address), item[node.item]);
}

}  // namespace

Walk::Walk(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced)
    : chunk(chunk), scope(chunk.prologue.scope), body(chunk.prologue.pass.body), k(scope.emitter()), phase(phase) {
  ir::Block left = body.body;
  std::erase_if(left, [&](const ir::Stmt* stmt) { return chunk.batch && chunk.batch->holds(stmt); });
  const ir::Effects effects = ir::effectsOf(left);
  isStraight = !effects.loops && !effects.passes;
  for (const ir::Stmt* stmt : chunk.phases.scans) {
    if (!prefixes.contains(stmt)) continue;
    if (sumsFloats(stmt)) offsets[stmt] = prefixes.at(stmt);
    running.try_emplace(stmt, scope, *stmt,
                        sumsFloats(stmt) ? scope[stmt->as<ir::Combine>()->initial] : prefixes.at(stmt));
  }
  for (const ir::Stmt* stmt : reduced) {
    const ir::Combine& combine = *stmt->as<ir::Combine>();
    const Values identity = scope[combine.initial];
    running.try_emplace(stmt, scope, *stmt, identity);
    if ((chunk.isWhole || sumsFloats(stmt)) && llvm::is_contained(chunk.phases.scans, stmt)) continue;
    if (chunk.lanes == 0 || !isStraight || combine.algebra < ir::Algebra::Commutative) continue;
    const FieldArrays& table = lanes[stmt] = alignedTable(k, identity, chunk.lanes);
    k.loop(k.i64(0), chunk.lanes, 1, [&](Value lane) { table.set(lane, identity); });
  }
}

Evaluator Walk::itemAt(Value position) const {
  Evaluator item = scope.inner();
  item.bind(body.params[0], position);
  if (chunk.batch) chunk.batch->bind(item, position);
  return item;
}

bool Walk::does(const ir::Stmt* stmt) const {
  return stmt->is<ir::Combine>() ? running.contains(stmt) : chunk.isWhole || phaseOf(stmt) == phase;
}

void Walk::act(Evaluator& item, const ir::Stmt& stmt, Value lane) const {
  if (const auto* accumulate = stmt.as<ir::Accumulate>()) return chunk.slots.add(item, *accumulate);
  stmt.is<ir::Store>() ? store(*this, item, stmt) : combine(*this, item, stmt, lane);
}

void Walk::bind(Evaluator& item, const ir::Stmt& scan, const Values& before, const Values& after) const {
  const auto global = [&](const Values& own) {
    return offsets.contains(&scan) ? scope.apply(scan.as<ir::Combine>()->op, join(offsets.at(&scan), own)) : own;
  };
  const Values first = global(before);
  bindRunning(item, scan, first, global(after));
}

Values Walk::total(const ir::Stmt& reduced) const {
  const Running& total = running.at(&reduced);
  if (lanes.contains(&reduced)) {
    loopInRuns(k.i64(0), min(chunk.end - chunk.first, chunk.lanes), {{&reduced, total}}, false,
               [&](Value lane) { total.add(lanes.at(&reduced).get(lane)); });
  }
  return total.flushed().get();
}

}  // namespace pipec::codegen
