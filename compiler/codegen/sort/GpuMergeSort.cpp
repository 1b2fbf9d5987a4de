// After Green, McColl and Bader, "GPU Merge Path: A GPU Merging Algorithm" (2012), with Baxter's tiles from moderngpu:
// each block sorts a tile, and each round of merges then doubles the runs. We never pad a tile, since a comparator
// may fail on an item that is not real, and we clamp each tile's splits, which a broken comparator can make cross.
#include <algorithm>

#include "compiler/codegen/sort/MergeInputs.h"
#include "compiler/codegen/sort/MergeTile.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

void emitTileSort(GpuEmitter& k, const SortScope& scope, TileShape shape, const InputItems& from,
                  const FieldArrays& to) {
  const Value start = k.block() * shape.items();
  k.when(start < scope.length, [&] {
    const MergeTile tile(k, scope.order, shape, scope.length - start);
    tile.load([&](Value position) { return from.get(start + position.to(Scalar::I64)); });
    tile.sort();
    tile.store(to + start);
  });
}

/// One round of merges, as its two kernels see it.
struct Round {
  TileShape shape;
  RunSources from;
  FieldArrays to;
  std::function<Runs(Value tile)> runsOf;
  std::function<void(Value isFound)> reportDisorder = {};  ///< If the runs are to be checked.
  Pointer splits = {};                                     ///< By tile, where the left run stands at its start.
  Value hasSplits = {};

  Reader reader(const Runs& runs) const {
    return [this, runs](Value position) { return from.get(runs, position); };
  }
};

/// A search is a long chain of loads, which a whole merging block would have to wait for.
void emitSplits(GpuEmitter& k, const SortScope& scope, const Round& round) {
  const Value tile = (k.block() * k.threads()) + k.thread().to(Scalar::I64);
  const Value start = tile * round.shape.items();
  k.when(start < scope.length, [&] {
    const Runs runs = round.runsOf(tile);
    k.store(round.splits + tile, findLeft(scope.order, round.reader(runs), runs, start));
  });
}

/// Where the left run stands at the start and at the end of the block's tile. Every thread must call.
Values splitsOfTile(GpuEmitter& k, const Order& order, const Round& round, const Runs& runs, Value start) {
  const Value end = min(start + round.shape.items(), runs.end);
  const auto load = [&] {
    const Value first = k.load(round.splits + k.block(), Access::Constant);
    return Values{first, k.load(round.splits + select(end < runs.end, k.block() + 1, k.block()), Access::Constant)};
  };
  const Pointer found = k.sharedArray(Scalar::I64, 2);
  return k.choose(round.hasSplits, load, [&] {
    k.loop(k.warp(), 2, k.warps(), [&](Value side) {
      const Value left = findLeftInWarp(k, order, round.reader(runs), runs, select(side == 0, start, end));
      k.when(k.lane() == 0, [&] { k.store(found + side, left); });
    });
    k.barrier();
    return k.load(found, 2, Access::Plain);
  });
}

void emitMerge(GpuEmitter& k, const SortScope& scope, const Round& round) {
  const Value start = k.block() * round.shape.items();
  k.when(start < scope.length, [&] {
    const MergeTile tile(k, scope.order, round.shape, scope.length - start);
    const Runs runs = round.runsOf(k.block());
    const Values splits = splitsOfTile(k, scope.order, round, runs, start);
    const Value hasDisorder =
        tile.loadMerged(round.from, runs, start, splits[0], splits[1], bool(round.reportDisorder));
    tile.store(round.to + start);
    if (round.reportDisorder) round.reportDisorder(hasDisorder);
  });
}

/// Passes a round's own arguments, and gives what makes the round of them inside a kernel.
using RoundMaker = std::function<std::function<Round(const SortScope&)>(SortCall&)>;

void planRound(const SortJob& job, GpuMachine machine, TileShape tile, const RoundMaker& prepare) {
  const rt::Register tiles = job.out.groups(job.bound, tile.items());
  const rt::Buffer splitWords = job.allocateWords(tiles, false);
  const rt::Register splitsAhead = job.out.compute(Arithmetic::Lt, {job.settings.tuning.mergeSearchingTiles, tiles});
  const auto launch = [&](const std::string& role, int64_t threads, rt::Operand blocks, auto emit) {
    SortCall call(job, role);
    const auto roundIn = prepare(call);
    const plan::Argument splits = call.addressOf(splitWords);
    const plan::Argument hasSplits = call.pass(splitsAhead);
    call.generate({machine, threads, job.sort.rest ? job.settings.tuning.mergeBlocks : 0},
                  [&](GpuEmitter& k, const SortScope& scope) {
                    Round round = roundIn(scope);
                    round.splits = scope.words(splits).as(Scalar::I64);
                    round.hasSplits = scope[hasSplits] != 0;
                    emit(k, scope, round);
                  });
    call.launch(blocks);
  };
  const rt::Register searchers = job.out.compute(Arithmetic::Mul, {job.out.groups(tiles, kWarpSize), splitsAhead});
  launch("split_runs", kWarpSize, searchers, emitSplits);
  launch("merge_runs", tile.threads, tiles, emitMerge);
}

}  // namespace

TileShape mergeTile(const SortJob& job, int64_t enough) {
  const Tuning& tuning = job.settings.tuning;
  const int64_t room = sharedBytesLimit(job.unit) / job.itemBytes() / 2;
  const int64_t needed = std::max<int64_t>(std::min(enough, room), 1);
  const auto warpsFor = [](int64_t threads) { return (threads + kWarpSize - 1) / kWarpSize; };
  const int64_t threads = std::min({warpsFor(tuning.mergeThreads), warpsFor(needed)}) * kWarpSize;

  // An odd number of items keeps the threads of a warp in different banks of shared memory.
  const int64_t evaluations = job.sort.by == ir::Sort::By::Key ? 2 : 1;
  const int64_t comparisonCost = (evaluations * ir::costOf(job.sort.order.body)) + (job.heldBytes() / 2);
  const int64_t most =
      std::min({tuning.mergeBytesPerThread / job.heldBytes(), tuning.maxItemsPerThread, room / threads});
  const auto affords = [&](int64_t n) { return n <= most && n * (n + 1) / 2 * comparisonCost <= tuning.unrolledCost; };
  int64_t items = 1;
  while (items * threads < needed && affords(items + 2)) items += 2;
  return {threads, items};
}

void planTileSort(const SortJob& job, GpuMachine machine, TileShape tile) {
  SortCall call(job, "sort_tiles");
  const ArrayArguments from = call.pass(job.input);
  const ArrayArguments to = call.pass(job.result);
  call.generate({machine, tile.threads}, [&](GpuEmitter& k, const SortScope& scope) {
    emitTileSort(k, scope, tile, scope.source(from), scope.table(to));
  });
  call.launch(job.out.groups(job.bound, tile.items()));
}

void planTileMerges(const SortJob& job, GpuMachine machine, TileShape tile) {
  const Buffers spare = job.allocate();
  job.loop(1, job.out.groups(job.bound, tile.items()), Arithmetic::Mul, 2, [&](rt::Register tilesPerRun) {
    planRound(job, machine, tile, [&](SortCall& call) {
      const ArrayArguments from = call.pass(job.result);
      const ArrayArguments to = call.pass(spare);
      const plan::Argument width = call.pass(tilesPerRun);
      return [=](const SortScope& scope) {
        const auto runsOf = [&scope, tile, tiles = scope[width]](Value number) {
          return Runs::at((number & (tiles * -2)) * tile.items(), tiles * tile.items(), scope.length);
        };
        return Round{tile, RunSources::in(scope.table(from)), scope.table(to), runsOf};
      };
    });
    const Buffers merged = job.alias(spare);
    job.assign(spare, job.result);
    job.assign(job.result, merged);
  });
}

void planGpuMerge(const SortJob& job, GpuMachine machine, TileShape tile) {
  planRound(job, machine, tile, [&](SortCall& call) {
    const MergeInputs inputs(call, job);
    const ArrayArguments to = call.pass(job.result);
    return [=](const SortScope& scope) {
      return Round{tile, inputs.sources(scope), scope.table(to), [runs = inputs.runs(scope)](Value) { return runs; },
                   [inputs, &scope](Value isFound) { inputs.reportDisorder(scope, isFound); }};
    };
  });
}

}  // namespace pipec::codegen
