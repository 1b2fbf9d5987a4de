// Blocks stay resident and claim tiles from a counter, not by their own numbers: a block may wait only for tiles that
// a running block has claimed. A tile stays in registers while each phase's scans look back together.
#include <cstdlib>
#include <utility>

#include "compiler/codegen/gpu/LookBack.h"
#include "compiler/codegen/gpu/Memo.h"
#include "compiler/codegen/gpu/Passes.h"
#include "compiler/codegen/gpu/SpanScan.h"

namespace pipec::codegen {
namespace {

/// A stream with longer steps skips whole sectors, which a prefetch would read for nothing.
constexpr int64_t kSectorBytes = 32;
/// Of a stream's index, which could otherwise wrap around into its buffer again.
constexpr int64_t kLongestWithoutOverflow = int64_t{1} << 38;

Value stripesFor(Value length, const Schedule& schedule) {
  if (schedule.plentyOfTiles == 0) return length.k->i64(schedule.stripes);
  return min(max(groupsOf(length, schedule.plentyOfTiles * schedule.thinTileItems()), 1), schedule.stripes);
}

class ScanningPass {
 public:
  ScanningPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals)
      : k_(k),
        prologue_(prologue),
        scope_(prologue.scope),
        schedule_(schedule),
        totals_(totals),
        counter_(k.globalArray(Scalar::U64, argumentOf(k, plan::Kernel::kZeroed))),
        stripes_(stripesFor(prologue.length, schedule)),
        tileItems_(stripes_ * schedule.thinTileItems()),
        fullTiles_(max(prologue.length - (2 * schedule.margin * schedule.thinTileItems()), 0) / tileItems_),
        tiles_(fullTiles_ + max(groupsOf(prologue.length - (fullTiles_ * tileItems_), schedule.thinTileItems()),
                                (fullTiles_ == 0).to(Scalar::I64))),
        allInterior_((prologue.length < kLongestWithoutOverflow) & isInterior(prologue, schedule,
                                                                              firstOf(k.i64(schedule.margin)),
                                                                              fullTiles_ * schedule.tileItems())),
        ticket_(k.i64(0)),
        keepsMany_(k.boolean(true)) {
    for (const ir::Block& scans : schedule.scanned) {
      firstWords_.push_back(wordsPerTile_);
      wordsPerTile_ += Mailboxes::wordsFor(productOf(scope_, scans).identity);
    }
  }

  int64_t wordsPerTile() const { return wordsPerTile_; }

  void emit() {
    claim();
    k_.repeat([&] {
      tile_ = fromFirstThread(k_, Scalar::I64, [&] { return ticket_.get(); });
      k_.when(tile_ < tiles_, [&] { runTile(); });
      return tile_ < tiles_;
    });
  }

 private:
  size_t phases() const { return schedule_.scanned.size(); }
  Values nothing(size_t phase) const { return productOf(scope_, schedule_.scanned[phase], Scalar::U32).identity; }

  Value isFull(Value tile) const { return isWithin(tile - schedule_.margin, fullTiles_); }

  Value firstOf(Value tile) const {
    const Value full = min(max(tile - schedule_.margin, 0), fullTiles_);
    return (full * tileItems_) + ((tile - full) * schedule_.thinTileItems());
  }

  void runTile() const {
    const Value first = firstOf(tile_);
    const Value warp = k_.warp().to(Scalar::I64);
    const auto careful = [&] {
      const Value count = select(isFull(tile_), stripes_, 1) * (int64_t{kWarpSize} * schedule_.run);
      const Value start = first + (warp * count);
      schedule_.stripes == 1 ? runInRegisters(start, Span::Extent::Stripe) : runByStripes(start, count);
    };
    const auto ofThisTile = [&] { return Values{isInterior(prologue_, schedule_, first, schedule_.tileItems())}; };
    k_.branch(
        isFull(tile_) & k_.choose(
                            allInterior_, [&] { return Values{allInterior_}; }, ofThisTile)[0],
        [&] { runInRegisters(first + (warp * schedule_.spanItems()), Span::Extent::Interior); }, careful);
  }

  void claim() const {
    k_.when(k_.thread() == 0,
            [&] { ticket_.set(k_.atomic(ir::Op::Add, counter_, k_.constant(Scalar::U64, 1)).as(Scalar::I64)); });
  }

  /// A tile waits for the slowest load of all those before it. With its data already in the cache that wait is short,
  /// and memory stays busy through it.
  void prefetch(Value tile) const {
    const Value first = firstOf(tile);
    const Value last = first + (schedule_.tileItems() - 1);
    Value earlier = k_.i64(0);
    for (size_t i = 0; i < schedule_.interior.streams.size(); ++i) {
      const Stream& stream = schedule_.interior.streams[i];
      const Column& column = scope_.column(stream.buffer);
      const int64_t step = std::abs(stream.step);
      if (step * bytesOf(column.items.item) > kSectorBytes || stream.once) continue;
      const int64_t offset = stream.highestOffset();
      const Value stride = column.stride.value_or(k_.i64(bytesOf(column.items.item)));
      const Value index = stream.indexAt(scope_, stream.step > 0 ? first : last) + offset;
      const Pointer from = column.items.as(Scalar::U8) + (index * stride);
      // The fields of an array of structs share their lines.
      const Value address = from.address().as(Scalar::I64);
      const Value isNew = !isWithin(address - std::exchange(earlier, address), stride);
      const Value isClose = isWithin(stride - 1, k_.i64(kSectorBytes / step));
      const Value isWanted = schedule_.isLate(i) ? keepsMany_.get() : k_.boolean(true);
      k_.when((last < prologue_.length) & isWanted & isNew & isClose &
                  stream.isInside(scope_, first, last, offset, offset + step),
              [&] { k_.prefetch(from, (stride * (step * schedule_.tileItems())).to(Scalar::U32)); });
    }
  }

  Pointer staging() const {
    const int64_t bytes = schedule_.spanItems() * schedule_.stagedBytes;
    return k_.sharedArray(Scalar::U8, bytes * k_.warps()) + (k_.warp() * bytes);
  }

  void runInRegisters(Value start, Span::Extent extent) const {
    Span span(k_, prologue_, schedule_, start, extent);
    keepsMany_.set(span.keepsMany());
    SpanScan scan(k_, scope_, schedule_, span, extent == Span::Extent::Interior ? staging() : Pointer{});
    for (size_t phase = 0; phase < phases(); ++phase) {
      scan.commit(totals_);
      scan.setPlace(joinTiles(phase, scan.scan(nothing(phase))));
    }
    scan.commit(totals_);
  }

  /// For the tiles outside the interior, and for a body with loops. It holds a stripe at a time and loads it again for
  /// each phase, which takes few registers. The arithmetic is the same.
  void runByStripes(Value start, Value count) const {
    Memo memo(k_, scope_.module(), schedule_);
    std::vector<SpanPlace> places;
    for (size_t reach = 0; reach <= phases(); ++reach) {
      std::vector<Vars> carried;
      for (size_t phase = 0; phase <= reach && phase < phases(); ++phase) carried.emplace_back(nothing(phase));
      const Value end = min(start + count, prologue_.length);
      k_.loop(start, end, int64_t{kWarpSize} * schedule_.run, [&](Value stripeStart) {
        Span stripe(k_, prologue_, schedule_, stripeStart, Span::Extent::Stripe);
        SpanScan scan(k_, scope_, schedule_, stripe);
        const Value number = (stripeStart - start).to(Scalar::U32) / (kWarpSize * schedule_.run);
        for (size_t phase = 0; phase <= reach; ++phase) {
          if (phase < reach) memo.recall(phase, number, stripe);
          phase == reach ? scan.commit(totals_) : scan.compute();
          if (phase == reach && phase < phases()) memo.keep(phase, number, stripe);
          if (phase < phases()) carried[phase].set(scan.scan(carried[phase].get()));
          if (phase < reach) scan.setPlace(places[phase]);
        }
      });
      if (reach < phases()) places.push_back(joinTiles(reach, carried[reach].get()));
    }
  }

  /// Every thread must call, with its warp's total.
  SpanPlace joinTiles(size_t phase, const Values& ofSpan) const {
    const ir::Block& scans = schedule_.scanned[phase];
    const Monoid monoid = productOf(scope_, scans);
    const Scanned warps = scanWarps(k_, productOf(scope_, scans, Scalar::U32), ofSpan);
    const FieldArrays aroundTile = k_.sharedTable(monoid.identity, monoid.sumsFloats ? 2 : 1);
    k_.when(k_.warp() == 0, [&] {
      // The first share of the zeroed memory holds the counter, and the others the tiles' mailboxes.
      const Mailboxes boxes(counter_ + (wordsPerTile_ + firstWords_[phase]), wordsPerTile_, monoid.identity);
      const Values total = convertLike(warps.total, monoid.identity);
      const Scanned tiles = lookBack(k_, monoid, boxes, tile_, total);
      k_.when(k_.lane() == 0, [&] {
        aroundTile.set(0, tiles.before);
        if (monoid.sumsFloats) aroundTile.set(1, tiles.total);
        // The optimiser would rather keep the last tile's number in two registers.
        Value isLast = k_.opaque(tile_ + 1) == tiles_;
        if (const ir::Value enough = prologue_.pass.enough) {
          const Value hasEnough = tiles.before[0] + total[0] >= scope_[enough];
          k_.when(hasEnough, [&] { k_.atomic(ir::Op::Max, counter_, toWord(tiles_)); });
          isLast = isLast | hasEnough;
        }
        k_.when(isLast, [&] {
          // A total of floats must be just the last running state, from which a split script's next chunk goes on.
          totals_.keepScanned(phase, monoid.sumsFloats ? Narrow(scope_, scans).rounded(tiles.total)
                                                       : monoid.combine(tiles.before, total));
        });
      });
    });
    // The other warps have nothing to do meanwhile.
    if (phase == 0 && schedule_.prefetchDistance > 0)
      k_.when(k_.thread() == k_.threads() - 1, [&] { prefetch(tile_ + schedule_.prefetchDistance); });
    k_.barrier();
    // No sooner, or later tiles would wait for this one's look-back; no later, so that the stores hide its latency.
    if (phase + 1 == phases()) claim();
    const Values beforeTile = aroundTile.get(0);
    return {beforeTile, monoid.sumsFloats ? aroundTile.get(1) : beforeTile, warps.total, warps.before};
  }

  GpuEmitter& k_;
  const Prologue& prologue_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  const Totals& totals_;
  Pointer counter_;
  Value stripes_, tileItems_;  ///< Of a full tile.
  Value fullTiles_, tiles_;
  Value allInterior_;  ///< Of the full tiles.
  Var ticket_;         ///< Thread 0's.
  Var keepsMany_;      ///< Of the latest span.
  Value tile_;
  std::vector<int64_t> firstWords_;
  int64_t wordsPerTile_ = 0;
};

}  // namespace

int64_t emitScanningPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals) {
  ScanningPass pass(k, prologue, schedule, totals);
  pass.emit();
  return pass.wordsPerTile();
}

}  // namespace pipec::codegen
