// A warp finds its share of the rows and takes them in batches. It divides itself into as many teams as the batch has
// rows, from 32 single lanes for short rows to one whole warp for a long one.
#include <algorithm>
#include <bit>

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

/// How rows of a constant width are run.
struct EvenRows {
  int64_t width;
  int64_t lanes;
  std::optional<int64_t> heldBytes;  ///< By a lane, if a whole row stays in registers.
};

std::optional<EvenRows> evenRowsOf(const ir::Module& module, const ir::Region& body, const Tuning& tuning) {
  const ir::Value name = ir::widthOf(module, body);
  const auto width = static_cast<int64_t>(name ? module.constantOf(name).value_or(0) : 0);
  if (width < 1) return std::nullopt;
  const int64_t wanted = std::min<int64_t>(((width - 1) / tuning.teamItems) + 1, kWarpSize);
  EvenRows even{width, std::bit_ceil(static_cast<uint32_t>(wanted)), std::nullopt};
  if (width > grainOf(tuning).longestUncut) return even;

  int64_t most = 0;
  for (const ir::Stmt* shared : ir::sharedPassesOf(body)) {
    const auto bytes = TeamPass::bytesAtOnce(module, *shared, ((width - 1) / even.lanes) + 1, tuning);
    const ir::Block code = codeFor(body, TeamPass::inputsOfIsInside(module, *shared));
    if (!bytes || *bytes > Tuning::kMostHeldRowBytes || !ir::effectsOf(code).speculatable()) return even;
    most = std::max(most, *bytes);
  }
  even.heldBytes = most;
  return even;
}

class RowPass {
 public:
  RowPass(GpuEmitter& k, const Prologue& prologue, const Tuning& tuning)
      : k_(k),
        module_(prologue.scope.module()),
        body_(prologue.pass.body),
        rows_(prologue.length),
        tuning_(tuning),
        even_(evenRowsOf(module_, body_, tuning)),
        warp_((k.block() * k.warps()) + k.warp().to(Scalar::I64)),
        share_(prologue, warp_, k.blocks() * k.warps(), grainOf(tuning)) {}

  plan::LaunchShape emit() const {
    const auto threads = static_cast<uint32_t>(k_.threads());
    if (even_ && !share_.mayCut()) {
      // Equal rows need no balancing.
      const int64_t batch = kWarpSize / even_->lanes;
      k_.loop(warp_ * batch, rows_, k_.blocks() * (k_.warps() * batch),
              [&](Value first) { runBatch(Var(first), rows_); });
      return {.threads = threads, .tileItems = batch * k_.warps(), .waves = tuning_.mapWaves};
    }
    k_.when(everyLane(share_.hasWork()), [&] { runShare(); });
    return {.threads = threads,
            .waves = tuning_.rowWaves,
            .zeroedWordsPerTile = share_.zeroedWords() * k_.warps(),
            .scratchWordsPerBlock = share_.scratchWords() * k_.warps()};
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
    k_.when(rows.first < rows.second, [&] { k_.repeat([&] { return runBatch(next, rows.second); }); });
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
    if (even_) return k_.u32(even_->lanes);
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
    const Value wanted = first + (k_.lane() >> trailingZeros(team)).to(Scalar::I64);
    const Batch batch{min(wanted, end - 1), wanted < end, team};
    const Var goesOn(k_.boolean(true));
    k_.branch(fitsRegisters(batch), [&] { runInRegisters(batch); }, [&] { runInRounds(batch, goesOn); });
    next.set(first + (k_.u32(kWarpSize) >> trailingZeros(team)).to(Scalar::I64));
    return goesOn.get() & (next.get() < end);
  }

  void runRows(const Batch& batch, const RowShare::RunShared& runShared) const {
    share_.run(batch.row, batch.active, (k_.lane() & (batch.team - 1)) == 0, runShared);
  }

  Value fitsRegisters(const Batch& batch) const {
    if (!even_ || !even_->heldBytes) return k_.boolean(false);
    Value fits = batch.active;
    for (const ir::Stmt* shared : ir::sharedPassesOf(body_)) {
      const Evaluator row = share_.evaluate(batch.row, TeamPass::inputsOfIsInside(module_, *shared));
      const Value length = row[shared->as<ir::Pass>()->length];
      fits = fits & (length == even_->width) & TeamPass(k_, row, *shared, {k_.i64(0), length}, batch.team).isInside();
    }
    return everyLane(fits);
  }

  void runInRegisters(const Batch& batch) const {
    runRows({batch.row, k_.boolean(true), batch.team}, [&](const Evaluator& row, const ir::Stmt& shared, const Var&) {
      const TeamPass pass(k_, row, shared, {k_.i64(0), k_.i64(even_->width)}, batch.team);
      return splitStates(combinesOf(*shared.as<ir::Pass>()), pass.runAtOnce(even_->width, even_->lanes));
    });
  }

  void runInRounds(const Batch& batch, const Var& goesOn) const {
    // Only a row that has the warp to itself can be long, so the others spend nothing on where they lie.
    const Value alone = even_ && !share_.mayCut() ? k_.boolean(false) : batch.team == kWarpSize;
    const Vars place({k_.i64(0), k_.i64(0)});
    k_.when(alone, [&] {
      const RowShare::Place found = share_.placeOf(batch.row);
      place.set({found.at, found.extent});
      goesOn.set(everyLane(share_.goesOnAfter(found.extent)));
    });
    runRows(batch, [&](const Evaluator& row, const ir::Stmt& shared, const Var& active) {
      return runShared(row, shared, {place.get()[0], place.get()[1]}, batch.team, active);
    });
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
  const ir::Module& module_;
  const ir::Region& body_;
  Value rows_;
  const Tuning& tuning_;
  std::optional<EvenRows> even_;
  Value warp_;
  RowShare share_;
};

}  // namespace

int64_t rowBlocksPerMultiprocessor(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning) {
  const std::optional<EvenRows> even = evenRowsOf(module, *pass.regions[0], tuning);
  const int64_t held = even ? even->heldBytes.value_or(0) : 0;
  int64_t stateBytes = 0;
  for (const ir::Stmt* shared : ir::sharedPassesOf(*pass.regions[0])) {
    int64_t bytes = 0;
    for (const ir::Stmt* stmt : combinesOf(*shared->as<ir::Pass>())) {
      for (const Scalar field : narrowTypesOf(module, *stmt->as<ir::Combine>())) bytes += bytesOf(field);
    }
    stateBytes = std::max(stateBytes, bytes);
  }
  const bool isWider = held > Tuning::kMostHeldRowBytes / 2 || stateBytes > 2 * kRegisterBytes;
  if (!isWider && stateBytes <= kRegisterBytes) return tuning.rowBlocks;
  return tuning.rowBlocks * (isWider ? Tuning::kWiderRowBlocksPercent : Tuning::kWideRowBlocksPercent) / 100;
}

plan::LaunchShape emitRowPass(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel,
                              const Tuning& tuning) {
  const plan::LaunchShape shape = RowPass(k, prologue, tuning).emit();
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
