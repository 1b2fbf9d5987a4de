// A thread sorts whole pieces of rows, one after another. Rounds of merges then join those of a long row.
#include "compiler/codegen/sort/PieceSorter.h"
#include "compiler/codegen/sort/RowSorts.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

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

void emitSort(const SortScope& scope, const RowPieces& pieces) {
  // Short rows in a row all borrow the spare items of the first, which stay in the cache.
  const Var borrowed(scope.length);
  forEachOwnPiece(scope.k, pieces, [&](const Piece& piece) {
    const Value isShort = piece.rowLength() <= pieces.pieceItems();
    borrowed.set(select(isShort, min(borrowed.get(), piece.start), scope.length));
    const FieldArrays scratch =
        select(isShort, pieces.spare() + borrowed.get(), pieces.holderOf(piece, pieces.pieceItems() * 2) + piece.start);
    const Reader read = [&](Value index) { return pieces.itemOf(piece.row, piece.start - piece.rowStart + index); };
    const FieldArrays home = pieces.holderOf(piece, pieces.pieceItems()) + piece.start;
    PieceSorter(scope.order.inRow(piece.row), piece.length, read, home, scratch).sort();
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
  sort.generateForCpu([&](const SortScope& scope) { emitSort(scope, {scope, rows}); });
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
