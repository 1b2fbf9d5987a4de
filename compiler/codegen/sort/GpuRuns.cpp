// The finish of a radix sort. A block takes as many whole runs as it can hold. It gives each run a bin for each of its
// items, and sends the items there by their next two digits, in any order. An item then finds its place by counting
// those of its bin that come before it.
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

/// Two positions in a tile share a `u32`.
constexpr int64_t kHalfBits = 16;
constexpr int64_t kHalf = (1 << kHalfBits) - 1;

Value halves(Value high, Value low) { return (high << kHalfBits) | low; }

/// A thread's items are a warp apart, and a warp's are consecutive.
class Finish {
 public:
  Finish(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, const Passes& passes)
      : k_(k),
        scope_(scope),
        shape_(shape),
        from_(InputItems::dense(route.from.table)),
        to_(route.to),
        passes_(passes),
        rows_(shape.items() / kWarpSize),
        before_(scope.order.blank()),
        heads_(k.sharedArray(Scalar::U32, rows_)),
        runs_(k.sharedArray(Scalar::U32, 2 * rows_)),
        starts_(k.sharedArray(Scalar::U32, shape.items())),
        tags_(k.sharedArray(Scalar::U32, shape.items())),
        staged_(k.sharedTable(scope.order.blank(), shape.items())) {
    for (int64_t i = 0; i < shape.itemsPerThread; ++i) held_.emplace_back(scope.order.blank());
  }

  /// The first position from this one on at which a run starts, unless that is over a tile away.
  Value nextRun(Value position) const {
    const Value last = prefixOf(from_.get(max(position - 1, 0)));
    const Var low(position), high(select(position > 0, min(position + shape_.items(), scope_.length), 0));
    k_.when(low.get() < high.get(), [&] {
      k_.repeat([&] {
        const Value probe = (low.get() + high.get()) >> 1;
        const Value goesOn = prefixOf(from_.get(probe)) == last;
        low.set(select(goesOn, probe + 1, low.get()));
        high.set(select(goesOn, high.get(), probe));
        return low.get() < high.get();
      });
    });
    return low.get();
  }

  /// Positions past the end get copies of the last item.
  void load(Value first) const {
    const InputItems tile = from_.after(min(first, scope_.length - 1));
    const Value last = max(min(scope_.length - first, shape_.items()) - 1, 0).to(Scalar::U32);
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held_[i].set(tile.get(min(positionOf(i), last)));
    before_.set(tile.get(min(max(rowOf(0) * kWarpSize, 1) - 1, last)));
  }

  /// Gives how many items the tile's whole runs have. Those after the first `count` belong to another block.
  Value findRuns(Value count) const {
    Value earlier = prefixOf(before_.get());
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
      const Value own = prefixOf(held_[i].get());
      const Value offered = select(k_.lane() == kWarpSize - 1, earlier, own);
      const Value previous = k_.shuffle(Shuffle::Lane, {offered}, (k_.lane() - 1) % kWarpSize)[0];
      const Value heads = k_.ballot((own != previous) | (positionOf(i) == count));
      k_.when(k_.lane() == 0, [&] { k_.store(heads_ + rowOf(i), heads); });
      earlier = own;
    }
    k_.barrier();
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) k_.store(starts_ + positionOf(i), k_.u32(0));
    return min(linkRows(), count);
  }

  /// Puts the items in shared memory, in the order of their bins. The last run stays last, whole or not.
  void stage() const {
    Values tickets;
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
      const Value bin = binOfItem(i);
      tickets.push_back(k_.opaque(halves(bin, k_.atomic(ir::Op::Add, starts_ + bin, k_.u32(1)))));
    }
    k_.barrier();
    placeBins();
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
      const Value place = k_.load(starts_ + (tickets[i] >> kHalfBits)) + (tickets[i] & kHalf);
      staged_.set(place, held_[i].get());
      k_.store(tags_ + place, (tickets[i] & ~kHalf) | positionOf(i));
    }
    k_.barrier();
  }

  void write(Value first, Value count) const {
    const Order& order = scope_.order;
    const FieldArrays to = to_ + first;
    k_.loop(k_.thread(), count, shape_.threads, [&](Value place) {
      const Values item = staged_.get(place);
      const Value key = order.key(item), tag = k_.load(tags_ + place);
      const Pointer bin = starts_ + (tag >> kHalfBits);
      const Value start = k_.load(bin);
      const Var rank(start);
      plainLoop(k_.load(bin + 1) - start, [&](Value i) {
        const Value rival = order.key(staged_.get(start + i));
        const Var precedes(rival < key);
        k_.when((rival == key) & (start + i != place), [&] { precedes.set(k_.load(tags_ + (start + i)) < tag); });
        rank.set(rank.get() + precedes.get().to(Scalar::U32));
      });
      to.set(rank.get(), item);
    });
  }

 private:
  Value rowOf(int64_t i) const { return (k_.warp() * shape_.itemsPerThread) + i; }
  Value positionOf(int64_t i) const { return (rowOf(0) * kWarpSize) + k_.lane() + (i * kWarpSize); }
  Value prefixOf(const Values& item) const { return passes_.prefixOf(scope_.order.key(item)); }
  Value lastOf(Value heads) const {
    return compute(ir::Op::LeadingZeros, Scalar::I64, {heads}).to(Scalar::U32) ^ (kWarpSize - 1);
  }

  /// Tells each row of 32 positions where the last run before it starts, and the first after it. Gives the last start.
  Value linkRows() const {
    const Value row = min(k_.thread(), rows_ - 1), mirrored = k_.u32(rows_ - 1) - row;
    const Value heads = k_.load(heads_ + row), mirroredHeads = k_.load(heads_ + mirrored);
    // Going backwards, positions count from the tile's end.
    const Value next = k_.u32(shape_.items()) - (mirrored * kWarpSize) - trailingZeros(mirroredHeads);
    const Monoid latest{Values(2, k_.u32(0)),
                        [](const Values& a, const Values& b) { return Values{max(a[0], b[0]), max(a[1], b[1])}; }};
    const Scanned links = blockScan(
        k_, latest, {select(heads != 0, (row * kWarpSize) + lastOf(heads), 0), select(mirroredHeads != 0, next, 0)});
    k_.when(k_.thread() < rows_, [&] {
      k_.store(runs_ + (row * 2), links.before[0]);
      k_.store(runs_ + ((mirrored * 2) + 1), k_.u32(shape_.items()) - links.before[1]);
    });
    k_.barrier();
    return links.total[0];
  }

  Value binOfItem(int64_t i) const {
    const Value heads = k_.load(heads_ + rowOf(i)), first = rowOf(i) * kWarpSize;
    const Vars run(k_.load(runs_ + (rowOf(i) * 2), 2, Access::Plain));
    k_.rarely(heads != 0, [&] {
      const Value earlier = heads & k_.opaque((earlierLanes(k_) * 2) + 1), later = heads ^ earlier;
      run.set({select(earlier != 0, first + lastOf(earlier), run.get()[0]),
               select(later != 0, first + trailingZeros(later), run.get()[1])});
    });
    const Value start = run.get()[0], end = run.get()[1];
    const Value key = scope_.order.key(held_[i].get());
    const Value share = (key >> (trailingZeros(passes_.prefixBits) - kHalfBits).to(key.type)).to(Scalar::U32) & kHalf;
    return start + ((share * (end - start)) >> kHalfBits);
  }

  /// From the bins' counts to their starts.
  void placeBins() const {
    const Pointer own = starts_ + (k_.thread() * shape_.itemsPerThread);
    Value total = k_.u32(0);
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) total = total + k_.load(own + i);
    Value start = blockScan(k_, sumOf(k_, Scalar::U32), {total}).before[0];
    for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
      const Value count = k_.load(own + i);
      k_.store(own + i, start);
      start = start + count;
    }
    k_.barrier();
  }

  GpuEmitter& k_;
  const SortScope& scope_;
  TileShape shape_;
  InputItems from_;
  FieldArrays to_;
  const Passes& passes_;
  int64_t rows_;
  std::vector<Vars> held_;
  Vars before_;    ///< The item before the warp's first.
  Pointer heads_;  ///< For each row, a bit for each position at which a run starts.
  Pointer runs_, starts_;
  Pointer tags_;  ///< For each staged item, its bin and its position.
  FieldArrays staged_;
};

}  // namespace

void emitFinish(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, const Passes& passes,
                const RadixState& state) {
  const Finish finish(k, scope, shape, route, passes);
  const Value share = groupsOf(scope.length, k.blocks());
  const Value end = finish.nextRun(min((k.block() + 1) * share, scope.length));
  const Var next(finish.nextRun(min(k.block() * share, scope.length)));
  finish.load(next.get());
  k.when(next.get() < end, [&] {
    k.repeat([&] {
      const Value first = next.get();
      const Value count = finish.findRuns(min(end - first, shape.items()).to(Scalar::U32));
      k.rarely(count == 0, [&] { k.store(state.isSpoilt(), k.constant(Scalar::U64, 1), Access::Shared); });
      finish.stage();
      next.set(first + count.to(Scalar::I64));
      finish.load(next.get());
      finish.write(first, count);
      return (count > 0) & (next.get() < end);
    });
  });
}

int64_t finishRoom(int64_t sharedBytes, int64_t itemBytes) {
  constexpr int64_t kScansAndPadding = 1024, kBytesOfRow = 3 * kRegisterBytes;
  const int64_t rowBytes = (kWarpSize * (itemBytes + (2 * kRegisterBytes))) + kBytesOfRow;
  return std::min((sharedBytes - kScansAndPadding) / rowBytes * kWarpSize, kHalf);
}

}  // namespace pipec::codegen
