// After Green, McColl and Bader, "GPU Merge Path: A GPU Merging Algorithm" (2012), with Baxter's tiles from moderngpu:
// each block sorts a tile, and each round of merges then doubles the runs. We never pad a tile, since a comparator
// may fail on an item that is not real, and we clamp each tile's splits, which a broken comparator can make cross.
#include <algorithm>

#include "compiler/codegen/sort/MergeTile.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

void emitTileSort(GpuEmitter& k, const SortScope& scope, TileShape shape, const Source& from, const Table& to) {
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
  Value tilesPerRun;  ///< A power of two.
  Table from, to;
  Pointer splits;  ///< By tile, where the left run stands at its start.

  Runs runsOf(Value tile, Value length) const {
    return Runs::at((tile & (tilesPerRun * -2)) * shape.items(), tilesPerRun * shape.items(), length);
  }
};

/// A search is a long chain of loads, which a whole merging block would have to wait for.
void emitSplits(GpuEmitter& k, const SortScope& scope, const Round& round) {
  const Value tile = (k.block() * k.threads()) + k.thread().to(Scalar::I64);
  const Value start = tile * round.shape.items();
  k.when(start < scope.length, [&] {
    const Reader read = [&](Value position) { return Source::dense(round.from).get(position); };
    k.store(round.splits + tile, findLeft(scope.order, read, round.runsOf(tile, scope.length), start));
  });
}

void emitMerge(GpuEmitter& k, const SortScope& scope, const Round& round) {
  const Value start = k.block() * round.shape.items();
  k.when(start < scope.length, [&] {
    const MergeTile tile(k, scope.order, round.shape, scope.length - start);
    const Runs runs = round.runsOf(k.block(), scope.length);
    const Value follows = start + round.shape.items() < runs.end;
    const Value left = k.load(round.splits + k.block(), Access::Constant);
    const Value nextLeft = k.load(round.splits + select(follows, k.block() + 1, k.block()), Access::Constant);
    tile.loadMerged(round.from, runs, start, left, nextLeft);
    tile.store(round.to + start);
  });
}

}  // namespace

TileShape mergeTile(const SortJob& job, int64_t enough) {
  const Tuning& tuning = job.settings.tuning;
  const int64_t room = sharedBytesLimit(job) / job.itemBytes() / 2;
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
  const rt::Register tiles = job.out.groups(job.bound, tile.items());
  const Buffers spare = job.allocate();
  const rt::Buffer splitWords = job.allocateWords(tiles, false);
  job.loop(1, tiles, Arithmetic::Mul, 2, [&](rt::Register tilesPerRun) {
    const auto launch = [&](const std::string& role, int64_t threads, rt::Operand blocks, auto emit) {
      SortCall call(job, role);
      const ArrayArguments from = call.pass(job.result);
      const ArrayArguments to = call.pass(spare);
      const plan::Argument width = call.pass(tilesPerRun);
      const plan::Argument splits = call.addressOf(splitWords);
      call.generate({machine, threads}, [&](GpuEmitter& k, const SortScope& scope) {
        emit(k, scope, {tile, scope[width], scope.table(from), scope.table(to), scope.words(splits).as(Scalar::I64)});
      });
      call.launch(blocks);
    };
    launch("split_runs", kWarpSize, job.out.groups(tiles, kWarpSize), emitSplits);
    launch("merge_runs", tile.threads, tiles, emitMerge);
    const Buffers merged = job.alias(spare);
    job.assign(spare, job.result);
    job.assign(job.result, merged);
  });
}

}  // namespace pipec::codegen
