#include "compiler/codegen/RowRun.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

class RowRun {
 public:
  RowRun(const Prologue& prologue, const RowWorkers& workers)
      : k_(prologue.scope.emitter()), module_(prologue.scope.module()), rows_(prologue.pass), workers_(workers) {}

  /// The buffers of the block go after the first `used` bytes of the memory.
  void run(Evaluator& scope, const ir::Block& block, const Var& active, Value used) const {
    for (const ir::Stmt* stmt : block) {
      if (const auto* store = stmt->as<ir::Store>()) {
        const Value stores = active.get() & (workers_.member == 0) & scope[store->guard];
        scope.column(stmt->results[0]).storeIf(stores, scope[store->index], scope[store->item]);
      } else if (!ir::holdsSharedPass(*stmt)) {
        scope.runWhere(active.get(), *stmt);
      } else if (const auto* branch = stmt->as<ir::If>()) {
        const Values then = arm(scope, branch->then, active.get() & scope[branch->condition], used);
        const Values otherwise = arm(scope, branch->otherwise, active.get() & !scope[branch->condition], used);
        scope.bind(stmt->results, select(scope[branch->condition], then, otherwise));
      } else if (const auto* loop = stmt->as<ir::Loop>()) {
        scope.bind(stmt->results, rounds(scope, *loop, active.get(), used));
      } else {
        runShared(scope, *stmt, active, used);
      }
    }
  }

 private:
  Values apply(const Evaluator& outer, const ir::Region& region, const Values& arguments, Value active,
               Value used) const {
    Evaluator scope = outer.inner();
    scope.bind(region.params, arguments);
    run(scope, region.body, Var(active), used);
    return scope[region.results];
  }

  Values arm(const Evaluator& scope, const ir::Region& region, Value active, Value used) const {
    Values unspecified;
    for (const ir::Value result : region.results) unspecified.push_back(k_.constant(module_.scalarOf(result), 0));
    return k_.choose(
        workers_.inAnyRow(active), [&] { return apply(scope, region, {}, active, used); }, [&] { return unspecified; });
  }

  Values rounds(const Evaluator& scope, const ir::Loop& loop, Value active, Value used) const {
    const Vars state(scope[loop.initial]);
    const Var goesOn(active);
    k_.repeat([&] {
      const Values yielded = apply(scope, loop.body, state.get(), goesOn.get(), used);
      state.set(select(goesOn.get(), Values(yielded.begin() + 1, yielded.end()), state.get()));
      goesOn.set(goesOn.get() & yielded[0]);
      return workers_.inAnyRow(goesOn.get());
    });
    return state.get();
  }

  void runShared(Evaluator& scope, const ir::Stmt& stmt, const Var& active, Value& used) const {
    const ir::Pass& pass = *stmt.as<ir::Pass>();
    ir::Values totals, buffers;
    for (const auto [result, yielded] : llvm::zip_equal(stmt.results, pass.body.results)) {
      if (module_.typeOf(result).isScalar()) {
        totals.push_back(result);
      } else if (!llvm::is_contained(rows_.body.results, result)) {
        scope.define(result, allocate(module_.scalarOf(result), scope[ir::capacityOf(module_, pass, yielded)], used));
        scope.share(yielded, result);
        buffers.push_back(yielded);
      }
    }
    // Some threads may still be reading what an earlier row or round left there.
    if (!buffers.empty()) workers_.meet();
    bool hasFilled = false;
    for (const ir::Value buffer : buffers) hasFilled |= fill(scope, buffer);
    if (hasFilled) workers_.meet();
    scope.bind(totals, totalsOf(pass, module_, workers_.runShared(scope, stmt, active)));
    if (!buffers.empty()) workers_.meet();
  }

  /// A row that is not active may ask for any number of items.
  Column allocate(Scalar item, Value count, Value& used) const {
    const Value capacity = min(max(count, 0), (workers_.bytes - used) / bytesOf(item));
    const Column column{(workers_.memory + used).as(item), capacity, std::nullopt, true};
    used =
        min(used + (((capacity * bytesOf(item)) + (ir::kBufferAlignment - 1)) & -ir::kBufferAlignment), workers_.bytes);
    return column;
  }

  /// Gives whether the buffer starts as a copy of another.
  bool fill(const Evaluator& scope, ir::Value buffer) const {
    const ir::Value into = ir::intoOf(*module_.definitionOf(buffer), module_.positionOf(buffer));
    if (!into) return false;
    const Column& column = scope.column(buffer);
    k_.loop(workers_.member, column.capacity, workers_.count, [&](Value slot) {
      k_.store(column.items + slot, module_.constantOf(into) ? k_.constant(column.items.item, 0)
                                                             : scope.column(into).load(slot, Access::Constant));
    });
    return true;
  }

  Emitter& k_;
  const ir::Module& module_;
  const ir::Pass& rows_;
  const RowWorkers& workers_;
};

}  // namespace

void runRow(const Prologue& prologue, Value row, Value active, const RowWorkers& workers) {
  Evaluator scope = prologue.scope.inner();
  scope.bind(prologue.pass.body.params[0], row);
  RowRun(prologue, workers).run(scope, prologue.pass.body.body, Var(active), scope.emitter().i64(0));
}

ir::Block codeFor(const ir::Region& body, const ir::Values& values) {
  std::set<ir::Value> needed(values.begin(), values.end());
  ir::Block code;
  for (const ir::Stmt* stmt : body.body | std::views::reverse) {
    if (std::ranges::none_of(stmt->results, [&](ir::Value result) { return needed.contains(result); })) continue;
    needed.insert(stmt->inputs.begin(), stmt->inputs.end());
    code.insert(code.begin(), stmt);
  }
  return code;
}

void writeTogether(const Evaluator& item, const ir::Stmt& stmt, Value active) {
  if (const auto* store = stmt.as<ir::Store>()) {
    item.column(stmt.results[0]).storeIf(active & item[store->guard], item[store->index], item[store->item]);
  } else if (const auto* node = stmt.as<ir::Accumulate>()) {
    const Column& slots = item.column(stmt.results[0]);
    item.emitter().when(active & item[node->guard] & isWithin(item[node->index], slots.capacity), [&] {
      item.emitter().atomic(ir::simpleOperator(item.module(), *node).value_or(ir::Op::Add),
                            slots.items + item[node->index], item[node->items[0]]);
    });
  }
}

ir::Block combinesOf(const ir::Pass& pass) {
  ir::Block combines = pass.body.body;
  std::erase_if(combines, [](const ir::Stmt* stmt) { return !stmt->is<ir::Combine>(); });
  return combines;
}

}  // namespace pipec::codegen
