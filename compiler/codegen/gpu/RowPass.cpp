// A warp finds its share of the rows and takes them in batches. It divides itself into as many teams as the batch has
// rows, from 32 single lanes for short rows to one whole warp for a long one.
#include <algorithm>
#include <bit>

#include "compiler/codegen/gpu/Passes.h"
#include "compiler/codegen/gpu/TeamPass.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kHalfWarp = kWarpSize / 2;

RowGrain grainOf(const Tuning& tuning) {
  // A row that is cut must have a warp to itself.
  return {tuning.leastRowShare, std::max(tuning.longestUncutRow, kHalfWarp * tuning.teamItems)};
}

class RowPass {
 public:
  RowPass(GpuEmitter& k, const Prologue& prologue, const Tuning& tuning)
      : k_(k),
        rows_(prologue.length),
        tuning_(tuning),
        share_(prologue, (k.block() * k.warps()) + k.warp().to(Scalar::I64), k.blocks() * k.warps(), grainOf(tuning)) {}

  const RowShare& share() const { return share_; }

  void emit() const {
    k_.when(everyLane(share_.hasWork()), [&] {
      const Values found = {search(select(k_.lane() < kHalfWarp, share_.low(), share_.high()))};
      const Value atLow = k_.shuffle(Shuffle::Lane, found, k_.u32(0))[0];
      const Value atHigh = k_.shuffle(Shuffle::Lane, found, k_.u32(kHalfWarp))[0];
      const std::pair<Value, Value> rows = share_.rowsBetween(atLow, atHigh);
      const Var next(rows.first);
      k_.when(rows.first < rows.second, [&] { k_.repeat([&] { return runBatch(next, rows.second); }); });
    });
  }

 private:
  /// Lanes may see a failure at different times.
  Value everyLane(Value condition) const { return k_.ballot(!condition) == 0; }

  /// The first row that starts at or after `position`. Each half of the warp makes one search, and looks first where
  /// the row would be if all were equally long.
  Value search(Value position) const {
    const Value member = (k_.lane() % kHalfWarp).to(Scalar::I64);
    const Value fraction =
        compute(ir::Op::Div, Scalar::F64, {position.to(Scalar::F64), share_.total().to(Scalar::F64)});
    const Value guess = compute(ir::Op::Mul, Scalar::F64, {fraction, rows_.to(Scalar::F64)}).to(Scalar::I64);
    const Var least(k_.i64(0)), most(rows_);
    const Var first(max(min(guess, rows_) - (kHalfWarp / 2), 0)), step(k_.i64(1));
    k_.repeat([&] {
      const Value open = least.get() < most.get();
      const auto probe = [&, last = most.get() - 1](Value n) { return min(first.get() + (n * step.get()), last); };
      const Value votes = k_.ballot(share_.positionOf(probe(member)) < position) >> (k_.lane() & kHalfWarp);
      const Value before = min(trailingZeros(votes ^ ~0U), kHalfWarp).to(Scalar::I64);
      least.set(select(open & (before > 0), probe(before - 1) + 1, least.get()));
      most.set(select(open & (before < kHalfWarp), probe(before), most.get()));
      step.set(groupsOf(most.get() - least.get(), kHalfWarp));
      first.set(least.get() + (step.get() / 2));
      return k_.ballot(least.get() < most.get()) != 0;
    });
    return least.get();
  }

  /// The fewest lanes for each row with which no lane of the batch gets more than a few items.
  Value teamFor(Value first, Value end) const {
    if (const std::optional<int64_t> width = share_.width()) {
      const int64_t lanes = std::clamp<int64_t>(*width / tuning_.teamItems, 1, kWarpSize);
      return k_.u32(*width > kHalfWarp * tuning_.teamItems ? kWarpSize : std::bit_ceil(static_cast<uint32_t>(lanes)));
    }
    const Value row = first + k_.lane().to(Scalar::I64);
    const Value extent = select(row < end, share_.placeOf(min(row, end - 1)).extent, 0);
    const Value length = min(max(extent, 0), INT32_MAX).to(Scalar::U32);
    Value team = k_.u32(kWarpSize);
    for (uint32_t lanes = kHalfWarp; lanes > 0; lanes /= 2) {
      const Value tooLong = k_.ballot(length > lanes * tuning_.teamItems);
      team = select((tooLong << (kWarpSize - (kWarpSize / lanes))) == 0, k_.u32(lanes), team);
    }
    return team;
  }

  /// Gives whether there are more.
  Value runBatch(const Var& next, Value end) const {
    const Value first = next.get();
    const Value team = teamFor(first, end);
    const Value row = first + (k_.lane() >> trailingZeros(team)).to(Scalar::I64);
    const RowShare::Place place = share_.placeOf(min(row, end - 1));
    share_.run(min(row, end - 1), row < end, (k_.lane() & (team - 1)) == 0,
               [&](const Evaluator& scope, const ir::Stmt& shared, const Var& active) {
                 return runShared(scope, shared, place, team, active);
               });
    next.set(first + (k_.u32(kWarpSize) >> trailingZeros(team)).to(Scalar::I64));
    return everyLane(share_.goesOnAfter(place.extent)) & (next.get() < end);
  }

  States runShared(const Evaluator& scope, const ir::Stmt& shared, const RowShare::Place& place, Value team,
                   const Var& active) const {
    const ir::Pass& pass = *shared.as<ir::Pass>();
    const ir::Block combines = combinesOf(pass);
    const RowShare::Part part = share_.partOf(place, select(active.get(), scope[pass.length], 0));
    const Vars totals(runInTeams(k_, scope, shared, part, team, tuning_));
    if (share_.mayCut()) {
      k_.when(share_.isSplit(place), [&] { active.set(joinParts(place, productOf(scope, combines), totals)); });
    }
    return splitStates(combines, totals.get());
  }

  /// Gives whether this warp is the last with a part of the row, in which case it gets the whole row's totals.
  Value joinParts(const RowShare::Place& place, const Monoid& monoid, const Vars& totals) const {
    const RowShare::Crew crew = share_.crewOf(place);
    const Var handedLast(k_.boolean(false));
    k_.when(k_.lane() == 0, [&] { handedLast.set(share_.handIn(crew, totals.get())); });
    const Value last = k_.ballot(handedLast.get()) != 0;
    k_.when(last, [&] {
      k_.syncWarp();
      const Value each = groupsOf(crew.count, kWarpSize);
      const Value first = k_.lane().to(Scalar::I64) * each;
      totals.set(teamReduce(k_, monoid, share_.collect(crew, monoid, first, first + each), k_.u32(kWarpSize)));
    });
    return last;
  }

  GpuEmitter& k_;
  Value rows_;
  const Tuning& tuning_;
  RowShare share_;
};

}  // namespace

plan::Shape emitRowPass(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel, const Tuning& tuning) {
  const RowPass pass(k, prologue, tuning);
  pass.emit();
  if (kernel.hasEpilogue()) {
    k.barrier();
    k.when(k.thread() == 0, [&] {
      k.when(arrive(k, slotOf(k, kernel.arrivals), k.blocks()),
             [&] { runEpilogue(k, prologue.scope.module(), kernel, {}); });
    });
  }
  return {.threads = static_cast<uint32_t>(k.threads()),
          .waves = tuning.rowWaves,
          .zeroedWordsPerTile = pass.share().zeroedWords() * k.warps(),
          .scratchWordsPerBlock = pass.share().scratchWords() * k.warps()};
}

}  // namespace pipec::codegen
