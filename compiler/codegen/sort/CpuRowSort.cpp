// A thread sorts whole pieces, one after another and each in its cache: by the digits of their keys if they are long
// enough to pay for the bins, and otherwise by insertion and merges.
#include "compiler/codegen/sort/Digits.h"
#include "compiler/codegen/sort/RowSorts.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

void mergeStretch(const Order& order, const FieldArrays& from, const FieldArrays& to, const Runs& runs, Value first,
                  Value end) {
  mergeStretch(order, [&](Value position) { return from.get(min(position, runs.end - 1)); }, to, runs, first, end);
}

class PieceSorter {
 public:
  /// `read` gives the piece's items, and `scratch` has room for as many.
  PieceSorter(const Order& order, Value length, Reader read, FieldArrays home, FieldArrays scratch)
      : k_(*length.k),
        order_(order),
        length_(length),
        read_(std::move(read)),
        home_(std::move(home)),
        scratch_(std::move(scratch)),
        isHome_(k_.boolean(true)) {}

  void sort(int64_t digits) const {
    if (order_.isByKey()) {
      k_.branch(length_ < digits * Tuning::kLeastItemsPerDigit, [&] { byMerges(); }, [&] { byDigits(digits); });
    } else {
      byMerges();
    }
    k_.when(!isHome_.get(), [&] { forEachItem([&](Value i) { home_.set(i, scratch_.get(i)); }); });
  }

 private:
  void forEachItem(const std::function<void(Value)>& visit) const { k_.loop(k_.i64(0), length_, 1, visit); }

  /// Has `body` take all the items from where they are to the other place.
  void move(const std::function<void(const FieldArrays& from, const FieldArrays& to)>& body) const {
    body(select(isHome_.get(), home_, scratch_), select(isHome_.get(), scratch_, home_));
    isHome_.set(!isHome_.get());
  }

  void insert(Value index) const {
    const Values item = read_(index);
    const Var place(index);
    const auto hasEarlier = [&] { return (place.get() & (Tuning::kInsertedRun - 1)) != 0; };
    k_.when(hasEarlier(), [&] {
      k_.repeat([&] {
        const Values earlier = home_.get(place.get() - 1);
        const auto pass = [&] {
          home_.set(place.get(), earlier);
          place.set(place.get() - 1);
          return Values{hasEarlier()};
        };
        return k_.choose(order_.less(k_.boolean(true), item, earlier), pass,
                         [&] { return Values{k_.boolean(false)}; })[0];
      });
    });
    home_.set(place.get(), item);
  }

  void byMerges() const {
    forEachItem([&](Value index) { insert(index); });
    const Var width(k_.i64(Tuning::kInsertedRun));
    k_.when(width.get() < length_, [&] {
      k_.repeat([&] {
        move([&](const FieldArrays& from, const FieldArrays& to) {
          k_.loop(k_.i64(0), length_, width.get() * 2, [&](Value first) {
            const Runs runs = Runs::at(first, width.get(), length_);
            mergeStretch(order_, from, to, runs, first, runs.end);
          });
        });
        width.set(width.get() * 2);
        return width.get() < length_;
      });
    });
  }

  void byDigits(int64_t digits) const {
    const Pointer counts = k_.localArray(Scalar::I64, digits * kBins);
    k_.loop(k_.i64(0), digits * kBins, 1, [&](Value bin) { k_.store(counts + bin, k_.i64(0)); });
    forEachItem([&](Value index) {
      const Values item = read_(index);
      home_.set(index, item);
      const Value key = order_.key(item);
      for (int64_t digit = 0; digit < digits; ++digit) {
        const Pointer count = counts + (digit * kBins) + binOf(key, k_.constant(Scalar::U32, digit));
        k_.store(count, k_.load(count) + 1);
      }
    });
    k_.loop(k_.u32(0), digits, 1, [&](Value digit) {
      const Pointer bins = counts + (digit * kBins);
      const auto binFor = [&](const Values& item) { return bins + binOf(order_.key(item), digit); };
      k_.when(k_.load(binFor(home_.get(0))) != length_, [&] { scatter(bins, binFor); });
    });
  }

  void scatter(Pointer bins, const std::function<Pointer(const Values&)>& binFor) const {
    const Var sum(k_.i64(0));
    k_.loop(k_.i64(0), kBins, 1, [&](Value bin) {
      const Value count = k_.load(bins + bin);
      k_.store(bins + bin, sum.get());
      sum.set(sum.get() + count);
    });
    move([&](const FieldArrays& from, const FieldArrays& to) {
      forEachItem([&](Value index) {
        const Values item = from.get(index);
        const Pointer bin = binFor(item);
        const Value place = k_.load(bin);
        k_.store(bin, place + 1);
        to.set(place, item);
      });
    });
  }

  Emitter& k_;
  const Order& order_;
  Value length_;
  Reader read_;
  FieldArrays home_, scratch_;
  Var isHome_;
};

void forEachOwnPiece(Emitter& k, const RowPieces& pieces, const std::function<void(const Piece&)>& visit) {
  const auto [first, end] = pieces.ownWeights();
  k.when((first < end) & !pieces.runHasFailed(), [&] {
    const Var row(
        pieces.lastRowWhere([&](Value other) { return pieces.weightOf(other, pieces.startOf(other)) <= first; }));
    const Var position(pieces.boundaryFromWeight(row.get(), first));
    k.repeat([&] {
      const Piece piece = pieces.pieceAt(row.get(), position.get());
      k.when((piece.length > 0) & (pieces.weightOf(piece.row, piece.start) < end), [&] { visit(piece); });
      position.set(piece.end());
      row.set(select(piece.end() < piece.rowEnd, piece.row, piece.row + 1));
      return pieces.weightOf(row.get(), position.get()) < end;
    });
  });
}

void emitSort(const SortScope& scope, const RowPieces& pieces, int64_t digits) {
  // Short rows in a row all borrow the spare items of the first, which stay in the cache.
  const Var borrowed(scope.length);
  forEachOwnPiece(scope.k, pieces, [&](const Piece& piece) {
    const Value isShort = piece.rowLength() <= pieces.pieceItems();
    borrowed.set(select(isShort, min(borrowed.get(), piece.start), scope.length));
    const FieldArrays scratch =
        select(isShort, pieces.spare() + borrowed.get(), pieces.holderOf(piece, pieces.pieceItems() * 2) + piece.start);
    const Reader read = [&](Value index) { return pieces.itemOf(piece.row, piece.start - piece.rowStart + index); };
    const FieldArrays home = pieces.holderOf(piece, pieces.pieceItems()) + piece.start;
    PieceSorter(scope.order.inRow(piece.row), piece.length, read, home, scratch).sort(digits);
  });
}

void emitRound(const SortScope& scope, const RowPieces& pieces, Value width) {
  forEachOwnPiece(scope.k, pieces, [&](const Piece& piece) {
    scope.k.when(piece.rowLength() > width, [&] {
      mergeStretch(scope.order.inRow(piece.row), pieces.holderOf(piece, width), pieces.holderOf(piece, width * 2),
                   piece.runs(width), piece.start, piece.end());
    });
  });
}

}  // namespace

void planCpuRowSort(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const ir::Effects effects = ir::effectsOf(job.sort.order.body);
  const int64_t chunk = effects.loops || effects.passes ? tuning.loopingChunk : tuning.chunk;
  rt::Operand pieceItems = chunk;
  if (job.constantBound.value_or(INT64_MAX) > chunk)
    pieceItems = job.out.compute(Arithmetic::Max, {job.out.groups(job.bound, Tuning::kMostPiecesOfRow), chunk});
  const RowPlan plan{job, pieceItems, Tuning::kRowSortWeight, job.allocate()};
  const rt::Register blocks = job.out.compute(Arithmetic::Min, {plan.shares(chunk), Tuning::kMostMergeBlocks});

  SortCall sort(job, "sort_rows");
  const RowArguments rows(sort, plan);
  sort.generateForCpu([&](const SortScope& scope) { emitSort(scope, {scope, rows}, digitsOf(job)); });
  sort.launch(blocks);

  plan.forEachRound([&](rt::Register width) {
    SortCall merge(job, "merge_rows");
    const RowArguments longRows(merge, plan);
    const plan::Argument runItems = merge.pass(width);
    merge.generateForCpu([&](const SortScope& scope) { emitRound(scope, {scope, longRows}, scope[runItems]); });
    merge.launch(blocks);
  });
}

}  // namespace pipec::codegen
