// A block walks along its share of the rows. Again and again it takes as many as its threads can hold, and sorts those
// in one tile, so that rows of any mix of lengths keep most threads busy and cross memory once.
#include <algorithm>
#include <bit>

#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/sort/RowSorts.h"
#include "compiler/codegen/sort/RowTile.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

/// For each number of the next pieces, from none to one for each thread, what they need together.
class Needs {
 public:
  struct Totals {
    Value threads, longest, items;
  };

  /// Every thread must call, with what its own piece needs, but for `items`, which includes the earlier pieces'.
  Needs(GpuEmitter& k, const Totals& own) : k_(k) {
    const Value zero = k.constant(Scalar::I32, 0);
    const Monoid joining{{zero, zero},
                         [](const Values& a, const Values& b) { return Values{a[0] + b[0], max(a[1], b[1])}; }};
    const Values inWarp = warpInclusiveScan(k, joining, {own.threads, own.longest});
    const Values ofWarp = k.shuffle(Shuffle::Lane, inWarp, k.u32(kWarpSize - 1));
    const Values totals = joining.combine(scanWarps(k, joining, ofWarp).before, inWarp);
    table_ = k.sharedTable({zero, zero, zero}, k.threads() + 1);
    table_.set(k.thread() + 1, join(totals, {own.items}));
    k.when(k.thread() == 0, [&] { table_.set(0, {zero, zero, zero}); });
    k.barrier();
  }

  Totals of(Value pieces) const {
    const Values entry = table_.get(pieces);
    return {entry[0], entry[1], entry[2]};
  }

  /// The most pieces that need no more than that many threads.
  Value piecesWithin(Value threads) const {
    Value found = k_.constant(Scalar::I32, 0);
    for (auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(k_.threads())); step > 0; step /= 2) {
      const Value more = min(found + step, k_.threads());
      found = select(of(more).threads <= threads, more, found);
    }
    return found;
  }

 private:
  GpuEmitter& k_;
  FieldArrays table_;
};

class Walker {
 public:
  Walker(GpuEmitter& k, const Order& order, const RowPieces& pieces, TileShape shape, bool merges)
      : k_(k), order_(order), pieces_(pieces), shape_(shape), merges_(merges), weights_(pieces.ownWeights()) {}

  void walk() const {
    const Value hasFailed = fromFirstThread(k_, Scalar::Bool, [&] { return pieces_.runHasFailed(); });
    k_.when((weights_.first < weights_.second) & !hasFailed, [&] {
      const Var row(findFirstRow());
      const Var position(pieces_.boundaryFromWeight(row.get(), weights_.first));
      k_.repeat([&] {
        const Piece first = pieces_.pieceAt(row.get(), position.get());
        const auto [taken, items] = sortFrom(first);
        position.set(first.start + items);
        row.set(select(position.get() < first.rowEnd, first.row, first.row + taken));
        return isOwn(row.get(), position.get());
      });
    });
  }

 private:
  Value isOwn(Value row, Value position) const { return pieces_.weightOf(row, position) < weights_.second; }

  /// The lanes probe together, since the block waits for this chain of loads.
  Value findFirstRow() const {
    const Var low(k_.i64(0));
    const Var count(pieces_.rows());
    k_.repeat([&] {
      const Value step = groupsOf(count.get(), kWarpSize);
      const Value probe = min(low.get() + (k_.lane().to(Scalar::I64) * step), pieces_.rows());
      const Value votes = k_.ballot(pieces_.weightOf(probe, pieces_.startOf(probe)) <= weights_.first);
      low.set(low.get() + ((popcount(votes).to(Scalar::I64) - 1) * step));
      count.set(step);
      return step > 1;
    });
    return low.get();
  }

  /// A piece of a long row may not go to the result, so it takes the whole tile. Another block's can never fit.
  Needs::Totals needsOfOwnPiece(const Piece& first) const {
    const Value row = first.row + k_.thread().to(Scalar::I64);
    const Piece piece = pieces_.pieceAt(min(row, pieces_.rows() - 1), first.start);
    const Value length = piece.length.to(Scalar::I32);
    const Value runs = max(groupsOf(length, shape_.itemsPerThread), 1);
    const Value threads = select((piece.rowLength() <= shape_.items()) | (length == 0), runs, shape_.threads);
    return {select((row < pieces_.rows()) & isOwn(row, piece.start), threads, shape_.threads + 1), length,
            (piece.end() - first.start).to(Scalar::I32)};
  }

  /// Gives how many pieces it sorted, and how many items.
  std::pair<Value, Value> sortFrom(const Piece& first) const {
    const Needs needs(k_, needsOfOwnPiece(first));
    const Value taken = needs.piecesWithin(k_.constant(Scalar::I32, shape_.threads));
    const Needs::Totals all = needs.of(taken);

    const Value own = needs.piecesWithin(k_.thread().as(Scalar::I32));
    const Needs::Totals before = needs.of(own);
    const Seat seat{before.threads, needs.of(min(own + 1, taken)).items - before.items, before.items};
    const Value row = first.row + own.to(Scalar::I64);
    const Value skipped = select(own == 0, first.start - first.rowStart, 0);

    const Order order = order_.inRow(row);
    const RowTile tile(k_, order, shape_, seat,
                       [&](Value index) { return pieces_.itemOf(row, skipped + index.to(Scalar::I64)); });
    tile.sort(all.longest, merges_);
    const FieldArrays holder =
        select(first.length > 0, pieces_.holderOf(first, pieces_.pieceItems()), pieces_.result());
    tile.store(holder + first.start, all.items);
    return {taken.to(Scalar::I64), all.items.to(Scalar::I64)};
  }

  GpuEmitter& k_;
  const Order& order_;
  const RowPieces& pieces_;
  TileShape shape_;
  bool merges_;
  std::pair<Value, Value> weights_;
};

TileShape rowTile(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const int64_t room = sharedBytesLimit(job.unit) / job.itemBytes() / 2;
  const int64_t threads = std::clamp<int64_t>(room / kWarpSize * kWarpSize, kWarpSize, tuning.rowSortThreads);
  // A thread's code loads each of its items, and compares it in the network and in a merge.
  const int64_t itemCost = ir::costOf(job.sort.rows.value().item.body) + (3 * ir::costOf(job.sort.order.body));
  const int64_t items =
      std::min({tuning.rowSortBytesPerThread / job.heldBytes(), tuning.maxItemsPerThread, (room / threads) - 1,
                tuning.unrolledCost / (itemCost + 1), job.constantBound.value_or(INT64_MAX)});
  // An odd number of items keeps the threads of a warp in different banks of shared memory.
  return {threads, std::max<int64_t>(items, 1) | 1};
}

}  // namespace

void planGpuRowSort(const SortJob& job, GpuMachine machine) {
  const TileShape tile = rowTile(job);
  const rt::Register hasLongRows = job.out.compute(Arithmetic::Lt, {tile.items(), job.longestRow});
  const Buffers spare = job.allocate(job.out.compute(Arithmetic::Select, {hasLongRows, job.bound, 0}));
  const RowPlan plan{job, tile.items(), (tile.itemsPerThread + 1) / 2, spare};
  const bool merges = job.constantBound.value_or(INT64_MAX) > tile.itemsPerThread;

  SortCall call(job, "sort_rows");
  const RowArguments arguments(call, plan);
  call.generate({machine, tile.threads}, [&](GpuEmitter& k, const SortScope& scope) {
    Walker(k, scope.order, RowPieces(scope, arguments), tile, merges).walk();
  });
  const rt::Register most = job.out.compute(Arithmetic::Mul, {call.residency(), job.settings.tuning.rowSortWaves});
  call.launch(job.out.compute(Arithmetic::Min, {plan.shares(tile.items()), most}));
  planGpuRowMerges(plan, machine, tile);
}

}  // namespace pipec::codegen
