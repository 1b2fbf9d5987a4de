// The rows' items laid end to end, so that each has a flat position. Rows of one width are found by division. For
// others, a bitmap marks the last item of each, and an item's row follows from the number of marks before it.
#pragma once

#include "compiler/passes/lift/RowLengths.h"

namespace pipec::passes::lift {

/// A buffer of running totals of the rows' lengths.
struct Ends {
  ir::Value buffer;

  ir::Value startOf(ir::Builder& builder, ir::Value row) const;
  /// Spelled so that later passes find these rows adjacent.
  ir::Value lengthOf(ir::Builder& builder, ir::Value row) const;
};

/// Where a flat position lies. The values of its row are known to `scope`.
struct Item {
  ViewReader& scope;
  ir::Value position;
  ir::Value row;
  ir::Value index;  ///< Within the row.
};

class FlatRows {
 public:
  using Fill = std::function<ir::Values(const Item&)>;

  /// Emits the tables, of which those that nobody reads die later. There are no items unless `wanted` holds.
  FlatRows(const RowCode& code, const RowLengths& lengths, ir::Value wanted);
  FlatRows(const RowCode& code, ir::Value length, const ir::Stmt& user);

  const RowCode& code() const { return code_; }
  const RowLengths& lengths() const { return lengths_; }

  /// Emits what lets items use those values of the row's code.
  Captures capture(const ir::Values& values) const { return code_.capture(ir::join(values, {lengths_.start})); }
  ir::Values atItem(const Captures& captures, ir::Value position, const Fill& fill) const;
  /// A body over the flat positions, in which `fill` may use those values of the row's code.
  ir::Region overItems(const ir::Values& captured, const Fill& fill) const;
  ir::Values pass(const ir::Values& captured, const Fill& fill) const;
  /// Emits a pass that lays out columns of the row's code.
  ir::Values gather(const ir::Values& columns) const;

  /// Emits a view of where each row starts, and then of the total.
  ir::Value offsets() const;

  /// Of the position 0, `isFirst` may say either.
  ir::Value isFirst(ir::Value position) const;
  ir::Value isLast(ir::Value position) const;

  /// Emits a buffer for a total of each row, which holds `identity` for the empty ones.
  ir::Value roomForTotals(ir::Value identity) const;
  /// Emits, in a pass's body, a store to such a buffer at each row's last item.
  ir::Value storeTotal(const Item& item, ir::Value room, ir::Value total) const;
  ir::Value totalOf(ir::Value row, ir::Value totals) const;

  /// In a copy of the row's code: the flat position of its first item, and its part of a flat buffer as a view.
  ir::Value startOf(const ViewReader& row) const;
  ir::Value partOf(const ViewReader& row, ir::Value buffer) const;
  /// Takes the row's length from the tables from here on, if that makes the rows adjacent.
  void adoptLength(ViewReader& row) const;

 private:
  void markEnds();
  ir::Value rowAt(ir::Value position) const;
  ir::Value indexAt(ir::Value position) const;
  ir::Value wordOf(ir::Value position) const;
  ir::Value bitOf(ir::Value position) const;
  ir::Builder& builder() const { return code_.builder(); }

  RowCode code_;
  RowLengths lengths_;
  Ends ends_;
  ir::Value marks_;
  ir::Value marksBefore_;  ///< For each word of marks.
  ir::Value filledRows_;   ///< Those with a mark, which empty ones lack.
  ir::Value places_;       ///< Each row's place among those, or the number of rows if it is empty.
};

/// `length` items of a buffer from `start` on, as a view.
ir::Value slice(ir::Builder& builder, ir::Value buffer, ir::Value start, ir::Value length);
/// Emits a pass that fills a buffer with one value.
ir::Value filled(ir::Builder& builder, ir::Value length, ir::Value item);

}  // namespace pipec::passes::lift
