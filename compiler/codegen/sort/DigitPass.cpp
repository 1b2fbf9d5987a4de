// Adinets and Merrill, "Onesweep: A Faster Least Significant Digit Radix Sort for GPUs" (2022): a block orders a tile
// by one digit in shared memory, and learns where each bin goes by looking back at earlier tiles. We depart in three
// ways. Blocks stay resident, and load their next tile while they write the last. A look-back reads several tiles at
// once. And items move whole, since the key is computed from them.
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

/// A thread's items are a warp apart, and a warp's are consecutive. Thread n looks after bin n.
class DigitPass {
 public:
  /// What a thread knows of its bin within the tile.
  struct Bin {
    Value start, count;
  };

  DigitPass(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, Value number,
            const RadixState& state, const BinBoxes& boxes)
      : k_(k),
        scope_(scope),
        shape_(shape),
        route_(route),
        number_(number),
        digit_(number % kMostDigits),
        state_(state),
        boxes_(boxes),
        hasBin_(k.thread() < kBins),
        counters_(k.sharedArray(Scalar::U32, k.warps() * kBins)),
        warpCounters_(counters_ + (k.warp() * kBins)),
        shifts_(k.sharedArray(Scalar::I64, kBins)),
        lastRank_(k.sharedArray(Scalar::U32, 1)),
        ticket_(k.sharedArray(Scalar::U64, 1)),
        zero_(k.sharedArray(Scalar::U32, 1)),
        staged_(k.sharedTable(scope.order.blank(), shape.items())) {
    for (int64_t i = 0; i < shape.itemsPerThread; ++i) held_.emplace_back(scope.order.blank());
    k.when(isLastThread(), [&] { k.store(zero_, k.u32(0)); });
  }

  /// Tiles are claimed from a counter, since a block may wait only for tiles that a running block has. The last
  /// thread asks, so that where there are more threads than bins the answer arrives during the look-back.
  void claim() const {
    k_.when(isLastThread(),
            [&] { k_.store(ticket_, k_.atomic(ir::Op::Add, state_.tickets(number_), k_.constant(Scalar::U64, 1))); });
  }
  /// A barrier must have passed since the claim.
  Value claimed() const { return k_.load(ticket_).as(Scalar::I64); }

  /// Positions past the end get copies of the last item. Those rank right after it, so only `write` must know of them.
  void load(Value tile) const {
    const Value start = min(tile * shape_.items(), scope_.length - 1);
    const Value last = (min(scope_.length - start, shape_.items()) - 1).to(Scalar::U32);
    const Value own = (k_.warp() * (shape_.itemsPerThread * kWarpSize)) + k_.lane();
    const auto fill = [&](const std::function<Values(int64_t)>& read) {
      for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held_[i].set(read(i * kWarpSize));
    };
    const InputItems dense = InputItems::dense(route_.from.table + start + own);
    const InputItems strided = route_.from.after(start);
    k_.branch(
        route_.from.isDense() & (last == shape_.items() - 1),
        [&] { fill([&](int64_t offset) { return dense.get(k_.i64(offset), Access::Once); }); },
        [&] { fill([&](int64_t offset) { return strided.get(min(own + offset, last)); }); });
  }

  /// Leaves each warp's counters with how many of its items are in each bin.
  void count() const {
    constexpr int kVector = kVectorBytes / kRegisterBytes;
    for (int64_t first = 0; first < kBins; first += int64_t{kWarpSize} * kVector)
      k_.store(warpCounters_ + first + (k_.lane() * kVector), Values(kVector, k_.u32(0)));
    k_.syncWarp();
    // Adding a zero that ptxas cannot see stops it from keeping keys and bins for `stage`, which would spill.
    const Value zero = k_.load(zero_);
    for (const Vars& item : held_) {
      Values words = toHalfWords(item.get());
      for (Value& word : words) word = word + zero;
      k_.atomic(ir::Op::Add, warpCounters_ + binOfItem(fromHalfWords(item.get(), words)), k_.u32(1));
    }
  }

  /// Posts the tile's counts, and turns each counter into the rank of its first item. Has one barrier.
  Bin placeBins(Value tile) const {
    const Var count(k_.u32(0));
    k_.when(hasBin_, [&] {
      for (int64_t warp = 0; warp < k_.warps(); ++warp) count.set(count.get() + k_.load(counterOf(warp)));
      k_.when(tile > 0, [&] { boxes_.postCount(number_, tile, k_.thread(), count.get()); });
    });
    const Monoid sum = sumOf(k_, Scalar::U32);
    const Scanned lanes = warpScan(k_, sum, {count.get()});
    const Value start = scanWarps(k_, sum, lanes.total).before[0] + lanes.before[0];
    k_.when(hasBin_, [&] {
      Value rank = start;
      for (int64_t warp = 0; warp < k_.warps(); ++warp) {
        const Value ofWarp = k_.load(counterOf(warp));
        k_.store(counterOf(warp), rank);
        rank = rank + ofWarp;
      }
    });
    return {start, count.get()};
  }

  /// Puts the items into shared memory in the order of their bins, stably.
  void stage() const {
    Value rank;
    for (const Vars& held : held_) {
      const Values item = held.get();
      rank = takeRank(binOfItem(item));
      staged_.set(rank, item);
    }
    k_.when(isLastThread(), [&] { k_.store(lastRank_, rank); });
  }

  /// Finds how far each bin's items move from their ranks to their places in the output.
  void lookBack(Value tile, const Bin& bin) const {
    k_.when(hasBin_, [&] {
      const Value start = k_.choose(
          tile > 0, [&] { return Values{boxes_.lookBack(number_, tile, k_.thread())}; },
          [&] { return Values{k_.load(state_.bins() + ((digit_ * kBins) + k_.thread()))}; })[0];
      boxes_.postEnd(number_, tile, k_.thread(), start + toWord(bin.count));
      k_.store(shifts_ + k_.thread(), (start - toWord(bin.start)).as(Scalar::I64));
    });
  }

  void write(Value tile) const {
    const auto writeItem = [&](Value base, int64_t offset) {
      const Values item = (staged_ + base).get(offset);
      (route_.to + base + k_.load(shifts_ + binOfItem(item))).set(offset, item);
    };
    const Value count = min(scope_.length - (tile * shape_.items()), shape_.items()).to(Scalar::U32);
    const auto whole = [&] {
      for (int64_t i = 0; i < shape_.itemsPerThread; ++i) writeItem(k_.thread(), i * shape_.threads);
    };
    const auto withoutCopies = [&] {
      const Value copies = k_.u32(shape_.items()) - count;
      const Value lastCopy = k_.load(lastRank_);
      k_.loop(k_.thread(), count, shape_.threads,
              [&](Value i) { writeItem(select(i + copies > lastCopy, i + copies, i), 0); });
    };
    k_.branch(count == shape_.items(), whole, withoutCopies);
  }

 private:
  Value isLastThread() const { return k_.thread() == k_.threads() - 1; }
  Value binOfItem(const Values& item) const { return binOf(scope_.order.key(item), digit_); }
  Pointer counterOf(int64_t warp) const { return counters_ + k_.thread() + (warp * kBins); }

  /// Every lane must call. Lanes with the same bin get consecutive ranks, in their own order.
  Value takeRank(Value bin) const {
    const Value peers = k_.lanesMatching(bin, kDigitBits);
    const Value rank = k_.load(warpCounters_ + bin) + popcount(peers & earlierLanes(k_));
    k_.syncWarp();
    const Value isLastPeer = peers <= (earlierLanes(k_) * 2) + 1;
    k_.when(isLastPeer, [&] { k_.store(warpCounters_ + bin, rank + 1); });
    k_.syncWarp();
    return rank;
  }

  GpuEmitter& k_;
  const SortScope& scope_;
  TileShape shape_;
  const Route& route_;
  Value number_, digit_;
  RadixState state_;
  BinBoxes boxes_;
  Value hasBin_;
  std::vector<Vars> held_;
  Pointer counters_;  ///< By warp, then bin.
  Pointer warpCounters_, shifts_, lastRank_, ticket_, zero_;
  FieldArrays staged_;
};

}  // namespace

void emitDigitPass(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, Value number,
                   const RadixState& state, const BinBoxes& boxes) {
  const DigitPass pass(k, scope, shape, route, number, state, boxes);
  const Value tiles = groupsOf(scope.length, shape.items());
  const Var staged(k.i64(-1));
  pass.claim();
  k.repeat([&] {
    k.barrier();
    const Value tile = pass.claimed();
    pass.load(tile);
    k.when(staged.get() >= 0, [&] { pass.write(staged.get()); });
    k.when(tile < tiles, [&] {
      pass.count();
      k.barrier();
      const DigitPass::Bin bin = pass.placeBins(tile);
      k.barrier();
      pass.stage();
      pass.claim();
      pass.lookBack(tile, bin);
    });
    staged.set(tile);
    return tile < tiles;
  });
}

int64_t digitPassOverhead(int64_t threads) {
  constexpr int64_t kWordsAndPadding = 1024;
  return (threads / kWarpSize * kBins * bytesOf(Scalar::U32)) + (kBins * bytesOf(Scalar::I64)) + kWordsAndPadding;
}

}  // namespace pipec::codegen
