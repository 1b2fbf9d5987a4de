#include "compiler/codegen/exports/HeldPass.h"

#include <algorithm>

#include "compiler/codegen/RowRun.h"
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/team/RoundScan.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {
namespace {

/// Neighbours first, so that a total of n floats is rounded only log n times on its way.
Values treeOf(const Monoid& monoid, std::span<const Values> states) {
  if (states.size() == 1) return states.front();
  const size_t half = states.size() / 2;
  const Values left = treeOf(monoid, states.first(half));
  return monoid.combine(left, treeOf(monoid, states.subspan(half)));
}

class HeldPass {
 public:
  HeldPass(GpuEmitter& k, Evaluator& scope, Holdings& holdings, const ir::Stmt& stmt)
      : k_(k),
        scope_(scope),
        module_(scope.module()),
        holdings_(holdings),
        stmt_(stmt),
        pass_(*stmt.as<ir::Pass>()),
        phases_(ir::phasesOf(pass_.body)) {}

  void run() {
    const auto needsTable = [&](const ir::Stmt* inner) {
      return inner->is<ir::Accumulate>() && !ir::isAtomic(module_, *inner->as<ir::Accumulate>());
    };
    const bool isAlone =
        holdings_.threads() == 1 || phases_.sequential || std::ranges::any_of(pass_.body.body, needsTable);
    allocateBuffers(isAlone);
    const Values totals = isAlone ? runAlone() : runTogether();
    if (!inMemory_.empty()) holdings_.meet();
    for (const ir::Value buffer : inMemory_) holdings_.collect(buffer);
    auto total = totals.begin();
    for (const ir::Value result : stmt_.results) {
      if (module_.typeOf(result).isScalar()) scope_.bind(result, *total++);
    }
  }

 private:
  ir::Value position() const { return pass_.body.params[0]; }

  bool staysInRegisters(const ir::Stmt& write) const {
    const auto* store = write.as<ir::Store>();
    return store && store->index == position() && !store->slots;
  }

  void allocateBuffers(bool isAlone) {
    bool hasCopied = false;
    for (const auto [result, yielded] : llvm::zip_equal(stmt_.results, pass_.body.results)) {
      const ir::Stmt& write = *module_.definitionOf(yielded);
      if (!write.positional) throw NotExportable("it stores rows within rows");
      if (module_.typeOf(result).isScalar() || (!isAlone && staysInRegisters(write))) continue;
      const ir::Value into = ir::intoOf(write, module_.positionOf(yielded));
      scope_.define(yielded, holdings_.allocate(result, into));
      inMemory_.push_back(result);
      hasCopied |= static_cast<bool>(into);
    }
    if (hasCopied) holdings_.meet();
  }

  Values runAlone() {
    for (const ir::Value input : stmt_.inputs) holdings_.publish(input);
    publishEmpties();
    const auto run = [&] { return totalsOf(pass_, module_, runSerially(scope_, pass_, scope_[pass_.length])); };
    if (holdings_.threads() == 1) return run();
    Values like;
    for (const ir::Value result : stmt_.results) {
      if (module_.typeOf(result).isScalar()) like.push_back(k_.constant(module_.scalarOf(result), 0));
    }
    const FieldArrays totals = k_.sharedTable(like, 1);
    k_.when(holdings_.member() == 0, [&] { totals.set(0, run()); });
    holdings_.meet();
    return totals.get(0);
  }

  /// Constants are not among a statement's inputs.
  void publishEmpties() {
    ir::walk(pass_.body.body, [&](const ir::Stmt& inner) {
      if (inner.is<ir::Load>() && module_.constantOf(inner.operands[0])) holdings_.publish(inner.operands[0]);
    });
  }

  Values runTogether() {
    placeItems();
    for (int phase = 0; phase <= phases_.depth; ++phase) {
      for (RoundItem& item : items_) compute(item, phase);
      for (const ir::Stmt* combine : combinesOf(pass_)) {
        if (phases_.phaseOf.at(combine) != phase) continue;
        totals_[combine] = llvm::is_contained(phases_.scans, combine) ? scan(*combine) : reduce(*combine);
      }
    }
    for (const auto [result, yielded] : llvm::zip_equal(stmt_.results, pass_.body.results)) {
      const ir::Stmt& write = *module_.definitionOf(yielded);
      if (!staysInRegisters(write)) continue;
      Values run;
      for (const RoundItem& item : items_) run.push_back(item.values[write.as<ir::Store>()->item]);
      holdings_.hold(result, std::move(run));
    }
    return totalsOf(pass_, module_, totals_);
  }

  /// Gives each of the thread's positions the items that it has at hand, and publishes the buffers of other loads.
  void placeItems() {
    const int64_t run = holdings_.runOf(holdings_.mostOf(pass_.length));
    const bool isFull = module_.boundsOf(pass_.length).least == run * holdings_.threads();
    for (int64_t i = 0; i < run; ++i) {
      const Value own = (holdings_.member() * run) + i;
      items_.push_back({scope_.inner(), isFull ? k_.boolean(true) : own < scope_[pass_.length]});
      items_.back().values.bind(position(), own);
    }
    publishEmpties();
    for (const ir::Stmt* stmt : pass_.body.body) {
      const auto* load = stmt->as<ir::Load>();
      if (load && load->index == position() && holdings_.holdsRunsOf(load->buffer, run)) {
        for (const auto [item, held] : llvm::zip_equal(items_, holdings_.runFrom(load->buffer, run)))
          item.values.bind(stmt->results[0], Value(held));
      } else if (stmt->effects.loads || stmt->effects.passes) {
        for (const ir::Value input : stmt->inputs) holdings_.publish(input);
      }
    }
  }

  void compute(RoundItem& item, int phase) const {
    Evaluator& values = item.values;
    for (const ir::Stmt* stmt : pass_.body.body) {
      if (phases_.phaseOf.at(stmt) != phase || staysInRegisters(*stmt)) continue;
      stmt->positional ? writeTogether(values, *stmt, item.active) : values.runWhere(item.active, *stmt);
    }
  }

  /// All the threads' totals are the same to the bit, since they decide what the threads do next.
  Values reduce(const ir::Stmt& stmt) const {
    const ir::Combine& node = *stmt.as<ir::Combine>();
    const Narrow narrow(scope_, {&stmt});
    Monoid monoid = narrow.monoid();
    const std::optional<ir::Op> op = ir::simpleOperator(module_, node);
    monoid.commutative &= node.algebra == ir::Algebra::Exact || monoid.sumsFloats;
    const Values own = treeOf(monoid, statesOfItems(node, narrow, monoid));
    const std::optional<Value> atOnce = op ? k_.reduceLanes(*op, own[0]) : std::nullopt;
    const Values ofWarp = atOnce ? Values{*atOnce} : warpReduce(k_, monoid, own);
    if (k_.warps() == 1) return narrow.widen(ofWarp);
    const FieldArrays cells = k_.sharedTable(ofWarp, k_.warps());
    k_.when(k_.lane() == 0, [&] { cells.set(k_.warp(), ofWarp); });
    k_.barrier();
    std::vector<Values> ofWarps;
    for (int64_t warp = 0; warp < k_.warps(); ++warp) ofWarps.push_back(cells.get(warp));
    return narrow.widen(treeOf(monoid, ofWarps));
  }

  std::vector<Values> statesOfItems(const ir::Combine& node, const Narrow& narrow, const Monoid& monoid) const {
    std::vector<Values> states;
    for (const auto& [values, active] : items_)
      states.push_back(select(active & values[node.guard], narrow.from(values[node.items]), monoid.identity));
    return states;
  }

  Scanned amongWarps(const Monoid& monoid, const Values& ofWarp) const {
    return k_.warps() == 1 ? Scanned{monoid.identity, ofWarp} : scanWarps(k_, monoid, ofWarp);
  }

  Values scan(const ir::Stmt& stmt) {
    const Monoid monoid = productOf(scope_, {&stmt});
    if (sumsFloats(&stmt)) {
      const RoundScan lanes(k_, k_.u32(kWarpSize), scope_, stmt, items_, static_cast<int>(items_.size()));
      const Scanned warps = amongWarps(monoid, lanes.total());
      lanes.resume(monoid.identity, warps.before);
      return warps.total;
    }
    std::vector<Values> inRun = statesOfItems(*stmt.as<ir::Combine>(), Narrow(scope_, {&stmt}), monoid);
    for (size_t i = 1; i < inRun.size(); ++i) inRun[i] = monoid.combine(inRun[i - 1], inRun[i]);
    const Scanned lanes = warpScan(k_, monoid, inRun.back());
    const Scanned warps = amongWarps(monoid, lanes.total);
    const Values start = monoid.combine(warps.before, lanes.before);
    Values before = start;
    for (const auto [item, own] : llvm::zip_equal(items_, inRun)) {
      const Values after = monoid.combine(start, own);
      bindRunning(item.values, stmt, std::exchange(before, after), after);
    }
    return warps.total;
  }

  GpuEmitter& k_;
  Evaluator& scope_;
  const ir::Module& module_;
  Holdings& holdings_;
  const ir::Stmt& stmt_;
  const ir::Pass& pass_;
  ir::Phases phases_;
  ir::Values inMemory_;  ///< Those of its buffers that are written there.
  std::vector<RoundItem> items_;
  States totals_;
};

}  // namespace

void runHeldPass(GpuEmitter& k, Evaluator& scope, Holdings& holdings, const ir::Stmt& stmt) {
  HeldPass(k, scope, holdings, stmt).run();
}

}  // namespace pipec::codegen
