// Rows of uneven lengths, each reduced or stored once. A warp finds its share of the rows and takes them in batches. To
// reduce them, it divides itself into as many teams as the batch has rows, from 32 single lanes for short rows to one
// whole warp for a long one.
#include <algorithm>

#include "compiler/codegen/gpu/Expansion.h"
#include "compiler/codegen/gpu/Passes.h"
#include "compiler/codegen/gpu/TeamPass.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Sums.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kHalfWarp = kWarpSize / 2;

RowGrain grainOf(const Tuning& tuning) {
  // A row that is cut must have a warp to itself.
  return {tuning.leastRowShare, std::max(tuning.longestUncutRow, kHalfWarp * tuning.teamItems), tuning.rowWaves,
          tuning.leastRowShareOfWaves};
}

/// Whether a row's items decide where some of its loads go.
bool gathers(const ir::Module& module, const ir::Stmt& rows) {
  return std::ranges::any_of(ir::sharedPassesOf(*rows.regions[0]), [&](const ir::Stmt* shared) {
    size_t linear = 0;
    for (const Stream& stream : Interior(module, *shared).streams) linear += stream.resultsByOffset.size();
    return std::cmp_greater(std::ranges::count_if(shared->regions[0]->body, &ir::Stmt::is<ir::Load>), linear);
  });
}

/// A buffer in which the rows lie just as the warps count their items.
std::optional<plan::LaunchShape::Rows> extentOf(const Prologue& prologue, const ir::Stmt& rows, int64_t blockShare) {
  if (ir::expandsRows(prologue.pass)) return {{rows.results[0], Tuning::kRowWeight, blockShare}};
  const ir::Stmt& shared = *ir::sharedPassesOf(prologue.pass.body)[0];
  for (const Stream& stream : Interior(prologue.scope.module(), shared).streams) {
    if (stream.step == 1 && stream.base.contains(shared.as<ir::Pass>()->sharing->start))
      return {{stream.buffer, Tuning::kRowWeight, blockShare}};
  }
  return std::nullopt;
}

class RowPass {
 public:
  RowPass(GpuEmitter& k, const Prologue& prologue, int64_t teamItems, const Tuning& tuning)
      : k_(k),
        prologue_(prologue),
        rows_(prologue.length),
        teamItems_(teamItems),
        tuning_(tuning),
        warp_((k.block() * k.warps()) + k.warp().to(Scalar::I64)),
        share_(prologue, warp_, k.blocks() * k.warps(), grainOf(tuning)) {}

  plan::LaunchShape emit(const ir::Stmt& rows) const {
    const auto threads = static_cast<uint32_t>(k_.threads());
    k_.when(everyLane(share_.hasWork()), [&] { runShare(); });
    return {.threads = threads,
            .waves = tuning_.rowWaves,
            .zeroedWordsPerTile = ir::expandsRows(prologue_.pass) ? 0 : share_.zeroedWords() * k_.warps(),
            .scratchWordsPerBlock = share_.scratchWords() * k_.warps(),
            .rows = extentOf(prologue_, rows, tuning_.leastRowShare * k_.warps())};
  }

 private:
  /// A lane's part in a batch. Lanes past the last row are not active.
  struct Batch {
    Value row, active, team;
  };

  /// Lanes may see a failure at different times.
  Value everyLane(Value condition) const { return k_.ballot(!condition) == 0; }

  void runShare() const {
    const Values found = {search(select(k_.lane() < kHalfWarp, share_.low(), share_.high()))};
    const Value atLow = k_.shuffle(Shuffle::Lane, found, k_.u32(0))[0];
    const Value atHigh = k_.shuffle(Shuffle::Lane, found, k_.u32(kHalfWarp))[0];
    const std::pair<Value, Value> rows = share_.rowsBetween(atLow, atHigh);
    const Var next(rows.first);
    const auto batch = ir::expandsRows(prologue_.pass) ? &RowPass::expandBatch : &RowPass::runBatch;
    k_.when(rows.first < rows.second, [&] { k_.repeat([&] { return (this->*batch)(next, rows.second); }); });
  }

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
    const Value row = first + k_.lane().to(Scalar::I64);
    const Value extent = select(row < end, share_.placeOf(min(row, end - 1)).extent, 0);
    const Value length = min(max(extent, 0), INT32_MAX).to(Scalar::U32);
    Value team = k_.u32(kWarpSize);
    for (uint32_t lanes = kHalfWarp; lanes > 0; lanes /= 2) {
      const Value tooLong = k_.ballot(length > lanes * teamItems_);
      team = select((tooLong << (kWarpSize - (kWarpSize / lanes))) == 0, k_.u32(lanes), team);
    }
    return team;
  }

  /// Gives whether there are more, as the next does.
  Value expandBatch(const Var& next, Value end) const {
    const Value wanted = next.get() + k_.lane().to(Scalar::I64);
    expandRows(k_, prologue_, share_, min(wanted, end - 1), wanted < end, tuning_.expandedDepth);
    next.set(next.get() + kWarpSize);
    return next.get() < end;
  }

  Value runBatch(const Var& next, Value end) const {
    const Value first = next.get();
    const Value team = teamFor(first, end);
    const Value wanted = first + (k_.lane() >> trailingZeros(team)).to(Scalar::I64);
    const Batch batch{min(wanted, end - 1), wanted < end, team};
    const Var goesOn(k_.boolean(true));
    runRows(batch, goesOn);
    next.set(first + (k_.u32(kWarpSize) >> trailingZeros(team)).to(Scalar::I64));
    return goesOn.get() & (next.get() < end);
  }

  void runRows(const Batch& batch, const Var& goesOn) const {
    // Only a row that has the warp to itself can be long, so the others spend nothing on where they lie.
    const Value alone = batch.team == kWarpSize;
    const Vars place({k_.i64(0), k_.i64(0)});
    k_.when(alone, [&] {
      const RowShare::Place found = share_.placeOf(batch.row);
      place.set({found.at, found.extent});
      goesOn.set(everyLane(share_.goesOnAfter(found.extent)));
    });
    const auto run = [&](const Evaluator& row, const ir::Stmt& shared, const Var& active) {
      return runShared(row, shared, {place.get()[0], place.get()[1]}, batch.team, active);
    };
    runRow(prologue_, batch.row, batch.active, {run, k_.lane() & (batch.team - 1), batch.team});
  }

  States runShared(const Evaluator& row, const ir::Stmt& shared, const RowShare::Place& place, Value team,
                   const Var& active) const {
    const ir::Pass& pass = *shared.as<ir::Pass>();
    const ir::Block combines = combinesOf(pass);
    const Value length = select(active.get(), row[pass.length], 0);
    const Vars part({k_.i64(0), length});
    const Var split(k_.boolean(false));
    k_.when(share_.isCut(place), [&] {
      const RowShare::Part own = share_.partOf(place, length);
      part.set({own.from, own.to});
      split.set(share_.isSplit(place));
    });
    const Vars totals(TeamPass(k_, row, shared, {part.get()[0], part.get()[1]}, team).run(tuning_));
    if (share_.mayCut()) k_.when(split.get(), [&] { active.set(joinParts(place, productOf(row, combines), totals)); });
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
  const Prologue& prologue_;
  Value rows_;
  int64_t teamItems_;
  const Tuning& tuning_;
  Value warp_;
  RowShare share_;
};

}  // namespace

int64_t rowBlocksPerMultiprocessor(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning) {
  int64_t stateBytes = 0;
  for (const ir::Stmt* shared : ir::sharedPassesOf(*pass.regions[0])) {
    int64_t bytes = 0;
    for (const ir::Stmt* stmt : combinesOf(*shared->as<ir::Pass>())) {
      for (const Scalar field : narrowTypesOf(module, *stmt->as<ir::Combine>())) bytes += bytesOf(field);
    }
    stateBytes = std::max(stateBytes, bytes);
  }
  const bool isWider = stateBytes > 2 * kRegisterBytes;
  if (gathers(module, pass)) return std::min(tuning.rowBlocks, tuning.gatheringRowBlocks);
  if (!isWider && stateBytes <= kRegisterBytes) return tuning.rowBlocks;
  return tuning.rowBlocks * (isWider ? Tuning::kWiderRowBlocksPercent : Tuning::kWideRowBlocksPercent) / 100;
}

plan::LaunchShape emitRowPass(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel,
                              const Tuning& tuning) {
  const int64_t teamItems = gathers(prologue.scope.module(), *kernel.pass)
                                ? std::min(tuning.teamItems, tuning.gatheringTeamItems)
                                : tuning.teamItems;
  const plan::LaunchShape shape = RowPass(k, prologue, teamItems, tuning).emit(*kernel.pass);
  if (kernel.hasEpilogue()) {
    k.barrier();
    k.when(k.thread() == 0, [&] {
      k.when(arrive(k, slotOf(k, kernel.arrivals), k.blocks()),
             [&] { runEpilogue(k, prologue.scope.module(), kernel, {}); });
    });
  }
  return shape;
}

}  // namespace pipec::codegen
