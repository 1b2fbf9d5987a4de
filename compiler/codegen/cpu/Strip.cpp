// A loop can be vectorised only if no position depends on the one before. So for each phase, one loop computes all that
// is independent and leaves in tables the operands of the statements that are not. Short loops then do those alone.
#include "compiler/codegen/cpu/Strip.h"

#include <algorithm>

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/cpu/Vectors.h"
#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

bool isPicked(const Walk& walk, const Stream& stream) {
  return stream.step > 1 && stream.step <= Tuning::kMaxPickedStep && walk.chunk.lanes % kVectorItems == 0;
}

/// A sum ignores its right operand's excess, so a table can spare the work.
Values withoutExcess(const ir::Combine& combine, Values state) {
  for (const auto [field, value] : llvm::zip_first(combine.sums, state)) {
    if (field == ir::SumField::Excess) value = value.k->constant(value.type, 0);
  }
  return state;
}

class Strip {
 public:
  Strip(const Walk& walk, Value first, const Var& failed)
      : walk_(walk),
        k_(walk.k),
        module_(walk.scope.module()),
        count_(walk.chunk.lanes),
        first_(first),
        failed_(failed) {}

  void run() {
    if (walk_.phase == 0) prefetchStreams();
    pickStreams();
    for (int phase = 0; phase <= walk_.phase; ++phase) {
      ir::Block ordered = walk_.body.body;
      std::erase_if(ordered, [&](const ir::Stmt* stmt) { return walk_.phaseOf(stmt) != phase || !isOrdered(stmt); });
      if (ordered.empty() && phase < walk_.phase) continue;
      k_.loop(k_.i64(0), count_, 1, [&](Value lane) { runPosition(phase, ordered, lane); }, Iterations::Independent);
      finish(ordered);
    }
  }

 private:
  bool fillsVectors() const { return count_ % kVectorItems == 0; }

  void prefetchStreams() const {
    for (const Stream& stream : walk_.chunk.interior.streams) {
      if (stream.step < 1 || stream.step > Tuning::kMaxPickedStep) continue;
      const Pointer origin = stream.originAt(walk_.scope, first_);
      prefetch(origin + (stream.highestOffset() + (Tuning::kCpuPrefetchBytes / bytesOf(origin.item))),
               count_ * stream.step);
    }
  }

  void pickStreams() {
    for (const Stream& stream : walk_.chunk.interior.streams) {
      if (!isPicked(walk_, stream)) continue;
      const Pointer origin = stream.originAt(walk_.scope, first_);
      for (const auto& [offset, result] : stream.resultsByOffset) {
        picked_[result] = alignedTable(k_, {k_.constant(origin.item, 0)}, count_).fields[0];
        copyStrided(picked_[result], origin + offset, stream.step, count_);
      }
    }
  }

  /// The count, if the statement stores exactly the items that one counts.
  const ir::Stmt* countBehind(const ir::Stmt& stmt) const {
    const auto* store = stmt.as<ir::Store>();
    const auto* count = store ? module_.definedBy<ir::Combine>(store->index) : nullptr;
    if (!count || !fillsVectors() || !ir::isCount(module_, *count) || count->guard != store->guard) return nullptr;
    const ir::Stmt* definition = module_.definitionOf(store->index);
    const bool storesCount = std::ranges::count(definition->results, store->item) > 0;
    return store->index == definition->results[0] && !storesCount ? definition : nullptr;
  }

  /// Whether it is a count that no position needs, because it only says where stored items go.
  bool onlyPacks(const ir::Stmt* scan) const {
    return walk_.phaseOf(scan) < walk_.phase && llvm::is_contained(walk_.chunk.phases.scans, scan) &&
           std::ranges::all_of(
               walk_.body.body,
               [&](const ir::Stmt* user) {
                 return std::ranges::find_first_of(user->inputs, scan->results) == user->inputs.end() ||
                        countBehind(*user) == scan;
               });
  }

  bool isOrdered(const ir::Stmt* stmt) const {
    if (!stmt->positional || !walk_.does(stmt)) return false;
    if (const auto* store = stmt->as<ir::Store>()) {
      return countBehind(*stmt) || (!store->slots && store->index != walk_.body.params[0]);
    }
    return stmt->is<ir::Accumulate>() || (!walk_.lanes.contains(stmt) && !onlyPacks(stmt));
  }

  bool actsInVectors(const ir::Stmt* stmt) const {
    return !isOrdered(stmt) && !(stmt->is<ir::Combine>() && !walk_.lanes.contains(stmt));
  }

  void runPosition(int phase, const ir::Block& ordered, Value lane) {
    Evaluator item = walk_.itemAt(first_ + lane);
    item.deferChecks(failed_);
    walk_.chunk.interior.assumeGuards(item);
    for (const Stream& stream : walk_.chunk.interior.streams) {
      for (const auto& [offset, result] : stream.resultsByOffset) {
        item.bind(result, picked_.contains(result) ? k_.load(picked_.at(result) + lane)
                                                   : stream.load(walk_.scope, first_ + lane, offset));
      }
    }
    for (const ir::Stmt* stmt : walk_.body.body) {
      if (walk_.phaseOf(stmt) > phase) continue;
      if (!stmt->positional) {
        item.run(*stmt);
      } else if (std::ranges::count(ordered, stmt) > 0) {
        setAside(item, *stmt, lane);
      } else if (stmt->is<ir::Combine>() && tables_.contains(stmt)) {
        walk_.bind(item, *stmt, tables_.at(stmt).get(lane - 1), tables_.at(stmt).get(lane));
      } else if (phase == walk_.phase && walk_.does(stmt) && actsInVectors(stmt)) {
        walk_.act(item, *stmt, lane);
      }
    }
  }

  /// What a store or an accumulation needs from each position.
  ir::Values operandsOf(const ir::Stmt& stmt) const {
    if (countBehind(stmt)) return {stmt.as<ir::Store>()->item, stmt.as<ir::Store>()->guard};
    ir::Values operands = stmt.operands;
    llvm::erase_if(operands, [&](ir::Value operand) {
      return operand != walk_.body.params[0] && !walk_.chunk.phases.phaseOf.contains(module_.definitionOf(operand));
    });
    return operands;
  }

  /// Each of a `Combine`'s items later gives way to the state after it, and the state before the strip goes in front.
  void setAside(const Evaluator& item, const ir::Stmt& stmt, Value lane) {
    if (const auto* combine = stmt.as<ir::Combine>()) {
      const Values values = select(item[combine->guard], item[combine->items], walk_.scope[combine->initial]);
      (tables_[&stmt] = alignedTable(k_, values, count_)).set(lane, values);
    } else if (countBehind(stmt)) {
      const Values values = item[operandsOf(stmt)];
      (tables_[&stmt] = alignedTable(k_, values, count_)).set(lane, values);
    } else {
      for (const ir::Value operand : operandsOf(stmt)) {
        if (!operands_.contains(operand))
          (operands_[operand] = alignedTable(k_, {item[operand]}, count_)).set(lane, {item[operand]});
      }
    }
  }

  void finish(const ir::Block& ordered) const {
    std::map<const ir::Stmt*, Value> countsAfter;
    std::map<ir::Value, ir::Block> byGuard;
    for (const ir::Stmt* stmt : ordered) {
      if (stmt->is<ir::Combine>()) {
        scan(*stmt);
      } else if (const ir::Stmt* count = countBehind(*stmt)) {
        countsAfter[count] = pack(*stmt, count);
      } else if (const auto* accumulate = stmt->as<ir::Accumulate>()) {
        byGuard[accumulate->guard].push_back(stmt);
      } else {
        replay(*stmt);
      }
    }
    for (const auto& [guard, accumulates] : byGuard) accumulate(guard, accumulates);
    for (const ir::Stmt* count : walk_.chunk.phases.scans) {
      if (countsAfter.contains(count)) walk_.running.at(count).flushed().set({countsAfter.at(count)});
    }
  }

  void scan(const ir::Stmt& stmt) const {
    const ir::Combine& combine = *stmt.as<ir::Combine>();
    const FieldArrays& table = tables_.at(&stmt);
    const Running& state = walk_.running.at(&stmt);
    table.set(-1, state.get());
    const std::optional<ir::Op> op = ir::simpleOperator(module_, combine);
    if (op && combine.algebra == ir::Algebra::Exact && fillsVectors() && scansAsVectors(table.fields[0].item)) {
      scanInPlace(table.fields[0], count_, *op, walk_.scope[combine.initial[0]], state.get()[0]);
      return state.flushed().set(table.get(count_ - 1));
    }
    if (sumsFloats(&stmt) && combine.sums[0] != ir::SumField::Head && fillsVectors()) return sumAsVectors(stmt);
    loopInRuns(k_.i64(0), k_.i64(count_), {{&stmt, state}}, true, [&](Value place) {
      state.add(table.get(place));
      table.set(place, withoutExcess(combine, state.get()));
    });
  }

  /// Scans each vector in the items' own type, and adds the wide total of those before it.
  void sumAsVectors(const ir::Stmt& stmt) const {
    const ir::Combine& combine = *stmt.as<ir::Combine>();
    const FieldArrays& table = tables_.at(&stmt);
    const Vars& total = walk_.running.at(&stmt).flushed();
    const Narrow narrow(walk_.scope, {&stmt});
    const Values nothing = narrow.monoid().identity;
    const FieldArrays within = alignedTable(k_, nothing, count_);
    k_.loop(k_.i64(0), count_, 1, [&](Value i) { within.set(i, narrow.from(table.get(i))); }, Iterations::Independent);
    scanInPlace(within.fields[0], count_, ir::Op::Add, nothing[0], std::nullopt);
    k_.loop(k_.i64(0), count_, kVectorItems, [&](Value first) {
      const Values before = total.get();
      const auto through = [&](Value i) {
        return walk_.scope.apply(combine.op, join(before, narrow.widen(within.get(i))));
      };
      k_.loop(
          k_.i64(0), kVectorItems, 1,
          [&](Value i) { table.set(first + i, withoutExcess(combine, through(first + i))); }, Iterations::Independent);
      total.set(through(first + (kVectorItems - 1)));
    });
  }

  /// Gives the count after the strip.
  Value pack(const ir::Stmt& store, const ir::Stmt* count) const {
    const FieldArrays& table = tables_.at(&store);
    const Column& column = walk_.scope.column(store.results[0]);
    const Value start = tables_.contains(count) ? tables_.at(count).get(-1)[0] : walk_.running.at(count).get()[0];
    const Value kept = packInPlace(table.fields[0], table.fields[1], count_);
    const Value fitting = min(kept, column.capacity - start);
    k_.when(fitting > 0, [&] { copyItems(column.items + start, table.fields[0], fitting); });
    return start + kept;
  }

  Evaluator restored(const ir::Block& statements, Value lane) const {
    Evaluator item = walk_.scope.inner();
    for (const ir::Stmt* stmt : statements) {
      for (const ir::Value operand : operandsOf(*stmt)) item.bind({operand}, operands_.at(operand).get(lane));
    }
    return item;
  }

  void replay(const ir::Stmt& stmt) const {
    k_.loop(k_.i64(0), count_, 1, [&](Value lane) {
      Evaluator item = restored({&stmt}, lane);
      walk_.act(item, stmt, lane);
    });
  }

  /// Most guards nearly always hold, or hardly ever. Others follow no pattern, so their positions are listed first.
  void accumulate(ir::Value guard, const ir::Block& accumulates) const {
    const auto itemAt = [&](Value lane) { return restored(accumulates, lane); };
    const auto addAll = [&] { walk_.chunk.slots.add(accumulates, k_.i64(count_), itemAt); };
    if (!operands_.contains(guard) || !fillsVectors()) return addAll();
    const Pointer flags = operands_.at(guard).fields[0];
    const Var some(k_.boolean(false)), all(k_.boolean(true));
    const auto look = [&](Value lane) {
      some.set(some.get() | k_.load(flags + lane));
      all.set(all.get() & k_.load(flags + lane));
    };
    k_.loop(k_.i64(0), count_, 1, look, Iterations::Independent);
    const auto addListed = [&] {
      const Pointer lanes = alignedTable(k_, {k_.u32(0)}, count_).fields[0];
      walk_.chunk.slots.add(accumulates, listFlagged(lanes, flags, k_.i64(count_)),
                            [&](Value number) { return itemAt(k_.load(lanes + number).to(Scalar::I64)); });
    };
    k_.when(some.get(), [&] { k_.branch(all.get(), addAll, addListed); });
  }

  const Walk& walk_;
  Emitter& k_;
  const ir::Module& module_;
  int64_t count_;
  Value first_;
  const Var& failed_;
  std::map<ir::Value, Pointer> picked_;
  std::map<const ir::Stmt*, FieldArrays> tables_;
  std::map<ir::Value, FieldArrays> operands_;  ///< Of the statements that are replayed.
};

}  // namespace

Value streamsHold(const Walk& walk, Value first) {
  Value hold = walk.k.boolean(true);
  for (const Stream& stream : walk.chunk.interior.streams) {
    const int64_t highest = stream.highestOffset() + (isPicked(walk, stream) ? stream.step - 1 : 0);
    hold = hold & stream.holds(walk.scope, first, first + (walk.chunk.lanes - 1), stream.lowestOffset(), highest);
  }
  return hold;
}

void runStrip(const Walk& walk, Value first, const Var& failed) { Strip(walk, first, failed).run(); }

}  // namespace pipec::codegen
