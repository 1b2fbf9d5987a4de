// What the sorts of rows share. A row is cut into pieces of one size, which are sorted whole. The pieces of a long row
// are then merged in rounds, which pass over the other rows.
#pragma once

#include "compiler/codegen/sort/MergePath.h"
#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

/// Positions are those of the result. All are `i64`s.
struct Piece {
  Value row, rowStart, rowEnd;
  Value start, length;

  Value end() const { return start + length; }
  Value rowLength() const { return rowEnd - rowStart; }
  /// The two runs of `width` items whose merge takes up the piece's positions. It is a power of two of pieces.
  Runs runs(Value width) const;
};

/// The host's side.
struct RowPlan {
  const SortJob& job;
  rt::Operand pieceItems;
  /// Starting a row takes about as long as sorting this many items. At least one.
  int64_t rowCost;
  /// Rounds of merges alternate between this and the result.
  Buffers spare;

  /// How many shares of that many items' work there are.
  rt::Register shares(int64_t items) const;
  /// Has the body run for each width of the runs to merge. Plans nothing if the compiler can tell that there are none.
  void forEachRound(const std::function<void(rt::Register width)>& body) const;
};

struct RowArguments {
  RowArguments(SortCall& call, const RowPlan& plan);

  const RowPlan& plan;
  plan::Argument rows, pieceItems;
  ArrayArguments result, spare;
};

/// A kernel's side. Work is shared out by weight: a piece's is its start, plus the cost of the rows before its own.
class RowPieces {
 public:
  RowPieces(const SortScope& scope, const RowArguments& arguments);

  Value rows() const { return rows_; }
  Value pieceItems() const { return pieceItems_; }
  /// After a failed check the rows' starts may be anything, so a kernel must do nothing.
  Value runHasFailed() const { return scope_.order.scope().runHasFailed(); }

  Value startOf(Value row) const;
  Value weightOf(Value row, Value position) const { return position + (row * rowCost_); }
  /// The weights of this block's pieces: from the first up to but not including the second.
  std::pair<Value, Value> ownWeights() const;
  /// The last row for which `holds` is true. It must be so for the first, and for none after one for which it is not.
  Value lastRowWhere(const std::function<Value(Value row)>& holds) const;

  /// The row's piece that starts at the position, or its first if that is later. It is empty at the row's end.
  Piece pieceAt(Value row, Value position) const;
  /// Where the first of the row's pieces starts that is not before the position, or would if the row were longer.
  Value boundaryFrom(Value row, Value position) const;
  Value boundaryFromWeight(Value row, Value weight) const { return boundaryFrom(row, weight - (row * rowCost_)); }

  Values itemOf(Value row, Value index) const;
  /// Where the piece's row is while it has sorted runs of `width` items, so that its last round fills the result.
  FieldArrays holderOf(const Piece& piece, Value width) const;
  const FieldArrays& result() const { return result_; }
  const FieldArrays& spare() const { return spare_; }

 private:
  const SortScope& scope_;
  const ir::Sort::Rows& node_;
  int64_t rowCost_;
  Value rows_, pieceItems_;
  FieldArrays result_, spare_;
};

}  // namespace pipec::codegen
