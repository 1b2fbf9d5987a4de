#include "compiler/codegen/cpu/Sweep.h"

#include <algorithm>

namespace pipec::codegen {
namespace {

class Sweep {
 public:
  Sweep(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced)
      : chunk_(chunk),
        scope_(chunk.prologue.scope),
        body_(chunk.prologue.pass.body),
        k_(scope_.emitter()),
        phase_(phase) {
    const ir::Effects effects = ir::effectsOf(body_.body);
    straight_ = !effects.loops && !effects.passes;
    for (const ir::Stmt* stmt : chunk.phases.scans) {
      if (prefixes.contains(stmt)) running_.emplace(stmt, prefixes.at(stmt));
    }
    // The accumulators are explicit, so that float results do not depend on what the vectoriser decides.
    const bool vectorisable = chunk.lanes > 0 && straight_ && prefixes.empty();
    for (const ir::Stmt* stmt : reduced) {
      const ir::Combine& combine = *stmt->as<ir::Combine>();
      const Values identity = scope_[combine.initial];
      running_.emplace(stmt, identity);
      if (!vectorisable || combine.algebra < ir::Algebra::Commutative) continue;
      const Table& lanes = lanes_[stmt] = k_.localTable(identity, chunk.lanes);
      k_.loop(k_.i64(0), chunk.lanes, 1, [&](Value lane) { lanes.set(lane, identity); });
    }
    const bool accumulates = std::ranges::any_of(body_.body, &ir::Stmt::is<ir::Accumulate>);
    iterations_ = vectorisable && !accumulates ? Iterations::Independent : Iterations::Ordered;
  }

  void run() {
    if (chunk_.lanes == 0) return carefulStrip(chunk_.first, chunk_.end - chunk_.first);
    const Value interiorEnd = chunk_.interior.end(scope_, chunk_.end);
    k_.loop(chunk_.first, chunk_.end, chunk_.lanes, [&](Value first) {
      const Value count = min(chunk_.end - first, chunk_.lanes);
      Value inside = first + count <= interiorEnd;
      for (const Stream& s : chunk_.interior.streams) {
        inside = inside & s.holds(scope_, first, first + count - 1, s.lowestOffset(), s.highestOffset());
      }
      const Var careful(!inside);
      if (straight_) k_.when(inside, [&] { fastStrip(first, count, careful); });
      k_.when(straight_ ? careful.get() : k_.boolean(true), [&] { carefulStrip(first, count); });
    });
  }

  Values total(const ir::Stmt& stmt) const {
    const Vars& total = running_.at(&stmt);
    if (lanes_.contains(&stmt)) {
      k_.loop(k_.i64(0), min(chunk_.end - chunk_.first, chunk_.lanes), 1, [&](Value lane) {
        total.set(scope_.apply(stmt.as<ir::Combine>()->op, join(total.get(), lanes_.at(&stmt).get(lane))));
      });
    }
    return total.get();
  }

 private:
  void fastStrip(Value first, Value count, const Var& failed) {
    const auto visit = [&](Value lane) {
      Evaluator item = scope_.inner();
      item.deferChecks(failed);
      chunk_.interior.assumeGuards(item);
      for (const Stream& stream : chunk_.interior.streams) {
        const Pointer origin = scope_.column(stream.buffer).items + stream.indexAt(scope_, first + lane);
        for (const auto& [offset, result] : stream.resultsByOffset)
          item.bind(result, k_.load(origin + offset, Access::Constant));
      }
      runPosition(item, first + lane, lane);
    };
    k_.loop(k_.i64(0), count, 1, visit, iterations_);
  }

  void carefulStrip(Value first, Value count) {
    k_.loop(k_.i64(0), count, 1, [&](Value lane) {
      Evaluator item = scope_.inner();
      runPosition(item, first + lane, lane);
    });
  }

  void runPosition(Evaluator& item, Value position, Value lane) {
    item.bind(body_.params[0], position);
    for (const ir::Stmt* stmt : body_.body) {
      const int phase = chunk_.phases.phaseOf.at(stmt);
      if (phase > phase_) continue;
      if (!stmt->positional) {
        item.run(*stmt);
      } else if (running_.contains(stmt)) {
        combine(item, *stmt, lane);
      } else if (stmt->is<ir::Store>() && phase == phase_) {
        store(item, *stmt);
      } else if (stmt->is<ir::Accumulate>() && phase == phase_) {
        chunk_.slots.add(item, *stmt->as<ir::Accumulate>());
      }
    }
  }

  void combine(Evaluator& item, const ir::Stmt& stmt, Value lane) {
    const auto lanes = lanes_.find(&stmt);
    const Values before = lanes == lanes_.end() ? running_.at(&stmt).get() : lanes->second.get(lane);
    const Values after = advance(scope_, *stmt.as<ir::Combine>(), before, item, k_.boolean(true));
    lanes == lanes_.end() ? running_.at(&stmt).set(after) : lanes->second.set(lane, after);
    bindRunning(item, stmt, before, after);
  }

  void store(const Evaluator& item, const ir::Stmt& stmt) {
    const ir::Store& node = *stmt.as<ir::Store>();
    const Column& column = scope_.column(stmt.results[0]);
    const Pointer place = column.items + item[node.index];
    if (node.index == body_.params[0] && !node.into) {
      k_.when(item[node.guard], [&] { k_.store(place, item[node.item]); });
    } else if (iterations_ == Iterations::Independent) {
      column.storeIf(item[node.guard], item[node.index], item[node.item]);
    } else {
      // A filter's guard is as hard to predict as a branch can be, so what it rejects is written elsewhere. LLVM would
      // turn a choice of pointers back into a branch, but leaves one of integers alone.
      const Value kept = item[node.guard] & isWithin(item[node.index], column.capacity);
      const Value address = select(kept, place.address(), k_.localArray(place.item, 1).address());
      k_.store(k_.globalArray(place.item, address), item[node.item]);
    }
  }

  const Chunk& chunk_;
  const Evaluator& scope_;
  const ir::Region& body_;
  Emitter& k_;
  int phase_;
  bool straight_;
  Iterations iterations_;
  std::map<const ir::Stmt*, Vars> running_;
  std::map<const ir::Stmt*, Table> lanes_;
};

}  // namespace

States sweep(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced) {
  Sweep walk(chunk, phase, prefixes, reduced);
  walk.run();
  States totals;
  for (const ir::Stmt* stmt : reduced) totals[stmt] = walk.total(*stmt);
  return totals;
}

}  // namespace pipec::codegen
