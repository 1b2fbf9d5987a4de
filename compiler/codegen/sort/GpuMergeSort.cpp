// After Green, McColl and Bader, "GPU Merge Path: A GPU Merging Algorithm" (2012), with Baxter's tiles from moderngpu:
// each block sorts a tile, and each round of merges then doubles the runs. We never pad a tile, since a comparator
// may fail on an item that is not real, and we clamp each tile's splits, which a broken comparator can make cross.
#include <algorithm>

#include "compiler/codegen/sort/GpuSorts.h"
#include "compiler/codegen/sort/MergePath.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

/// A tile in shared memory, of which each thread works on consecutive positions. Those are `i32`s. Every thread must
/// call every method; each leaves the tile ready for all threads to read.
class Tile {
 public:
  /// The tile's items belong at `start` in the output.
  Tile(GpuEmitter& k, const SortScope& scope, TileShape shape, Value start)
      : k_(k),
        order_(scope.order),
        shape_(shape),
        start_(start),
        count_(min(scope.length - start, shape.items()).to(Scalar::I32)),
        thread_(k.thread().as(Scalar::I32)),
        own_(thread_ * shape.itemsPerThread),
        // A thread that merges past the end reads on.
        items_(k.sharedTable(order_.blank(), shape.items() + shape.itemsPerThread + 1)) {}

  Value count() const { return count_; }

  void load(const Reader& read) const {
    // Repeating the last item keeps branches from between the loads, so all are in flight at once.
    std::vector<Values> held;
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(read(min(striped(i), count_ - 1)));
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) items_.set(striped(i), held[i]);
    k_.barrier();
  }

  void sort() const {
    sortOwnItems();
    const Var width(k_.constant(Scalar::I32, shape_.itemsPerThread));
    k_.when(width.get() < count_, [&] {
      k_.repeat([&] {
        const Value first = (thread_ & (width.get() / shape_.itemsPerThread * -2)) * shape_.itemsPerThread;
        merge(Runs::at(first, width.get(), count_));
        width.set(width.get() * 2);
        return width.get() < count_;
      });
    });
  }

  /// `runs` are those that the thread's own positions lie in.
  void merge(const Runs& runs) const {
    const Merger merger(order_, [&](Value position) { return items_.get(position); }, runs, min(own_, count_));
    std::vector<Values> held;
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(merger.next());
    k_.barrier();
    putBack(held);
  }

  void store(const Table& to) const {
    const Table out = to + start_ + thread_;
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
      const Values item = items_.get(striped(i));
      k_.when(striped(i) < count_, [&] { out.set(i * shape_.threads, item); });
    }
  }

 private:
  Value striped(int64_t i) const { return thread_ + (i * shape_.threads); }

  /// Odd-even transposition: smaller networks exchange items that are not neighbours, which is not stable.
  void sortOwnItems() const {
    std::vector<Values> held;
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(items_.get(own_ + i));
    const Value real = count_ - own_;
    for (int64_t round = 0; round < shape_.itemsPerThread; ++round) {
      for (int64_t i = round % 2; i + 1 < shape_.itemsPerThread; i += 2) {
        const Values left = held[i];
        const Values right = held[i + 1];
        const Value swaps = order_.less(real > i + 1, right, left);
        held[i] = select(swaps, right, left);
        held[i + 1] = select(swaps, left, right);
      }
    }
    putBack(held);
  }

  void putBack(const std::vector<Values>& held) const {
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) items_.set(own_ + i, held[i]);
    k_.barrier();
  }

  GpuEmitter& k_;
  const Order& order_;
  TileShape shape_;
  Value start_, count_, thread_, own_;
  Table items_;
};

void emitTileSort(GpuEmitter& k, const SortScope& scope, TileShape shape, const Source& from, const Table& to) {
  const Value start = k.block() * shape.items();
  k.when(start < scope.length, [&] {
    const Tile tile(k, scope, shape, start);
    tile.load([&](Value position) { return from.get(start + position.to(Scalar::I64)); });
    tile.sort();
    tile.store(to);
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
    const Tile tile(k, scope, round.shape, start);
    const Runs runs = round.runsOf(k.block(), scope.length);
    const Value count = tile.count().to(Scalar::I64);
    const Value end = start + count;
    const Value left = k.load(round.splits + k.block(), Access::Constant);
    const Value nextLeft = k.load(round.splits + select(end < runs.end, k.block() + 1, k.block()), Access::Constant);
    const Value leftEnd = max(min(nextLeft, min(left + count, runs.middle)), max(left, runs.leastLeftAt(end)));

    const Value fromLeft = (leftEnd - left).to(Scalar::I32);
    const Table lefts = round.from + left;
    const Table rights = round.from + (runs.rightAt(start, left) - (leftEnd - left));
    tile.load([&](Value position) { return Source::dense(select(position < fromLeft, lefts, rights)).get(position); });
    tile.merge({k.constant(Scalar::I32, 0), fromLeft, tile.count()});
    tile.store(round.to);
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
