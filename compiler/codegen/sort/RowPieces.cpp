#include "compiler/codegen/sort/RowPieces.h"

namespace pipec::codegen {

using rt::Arithmetic;

Runs Piece::runs(Value width) const { return Runs::at(start - ((start - rowStart) % (width * 2)), width, rowEnd); }

rt::Register RowPlan::shares(int64_t items) const {
  const rt::Register ofRows = job.out.compute(Arithmetic::Mul, {job.rows, rowCost});
  return job.out.groups(job.out.compute(Arithmetic::Add, {job.bound, ofRows}), items);
}

void RowPlan::forEachRound(const std::function<void(rt::Register)>& body) const {
  const auto* known = std::get_if<int64_t>(&pieceItems);
  if (known && job.constantBound.value_or(INT64_MAX) <= *known) return;
  job.out.when(job.out.compute(Arithmetic::Lt, {pieceItems, job.longestRow}),
               [&] { job.loop(pieceItems, job.longestRow, Arithmetic::Mul, 2, body); });
}

RowArguments::RowArguments(SortCall& call, const RowPlan& plan)
    : plan(plan),
      rows(call.pass(plan.job.rows)),
      pieceItems(call.pass(plan.pieceItems)),
      result(call.pass(plan.job.result)),
      spare(call.pass(plan.spare)) {}

RowPieces::RowPieces(const SortScope& scope, const RowArguments& arguments)
    : scope_(scope),
      node_(arguments.plan.job.sort.rows.value()),
      rowCost_(arguments.plan.rowCost),
      rows_(scope[arguments.rows]),
      result_(scope.table(arguments.result)),
      spare_(scope.table(arguments.spare)) {
  const auto* known = std::get_if<int64_t>(&arguments.plan.pieceItems);
  pieceItems_ = known ? scope.k.i64(*known) : scope[arguments.pieceItems];
}

Value RowPieces::startOf(Value row) const { return scope_.order.scope().apply(node_.start, {row})[0]; }

std::pair<Value, Value> RowPieces::ownWeights() const {
  const Value all = weightOf(rows_, scope_.length);
  const Value share = groupsOf(all, scope_.k.blocks());
  const Value first = scope_.k.block() * share;
  return {first, min(first + share, all)};
}

Value RowPieces::lastRowWhere(const std::function<Value(Value)>& holds) const {
  const Var low(scope_.k.i64(0));
  const Var high(rows_);
  scope_.k.repeat([&] {
    const Value middle = (low.get() + high.get()) >> 1;
    const Value isLow = holds(middle);
    low.set(select(isLow, middle, low.get()));
    high.set(select(isLow, high.get(), middle));
    return low.get() + 1 < high.get();
  });
  return low.get();
}

Piece RowPieces::pieceAt(Value row, Value position) const {
  const Value rowStart = startOf(row);
  const Value rowEnd = startOf(row + 1);
  const Value start = min(max(position, rowStart), rowEnd);
  return {row, rowStart, rowEnd, start, min(rowEnd - start, pieceItems_)};
}

Value RowPieces::boundaryFrom(Value row, Value position) const {
  const Value start = startOf(row);
  return start + (groupsOf(max(position - start, 0), pieceItems_) * pieceItems_);
}

Values RowPieces::itemOf(Value row, Value index) const { return scope_.order.scope().apply(node_.item, {row, index}); }

FieldArrays RowPieces::holderOf(const Piece& piece, Value width) const {
  Emitter& k = scope_.k;
  const Var roundsAreOdd(k.boolean(false));
  const Var runItems(width);
  k.when(width < piece.rowLength(), [&] {
    k.repeat([&] {
      roundsAreOdd.set(!roundsAreOdd.get());
      runItems.set(runItems.get() * 2);
      return runItems.get() < piece.rowLength();
    });
  });
  return select(roundsAreOdd.get(), spare_, result_);
}

}  // namespace pipec::codegen
