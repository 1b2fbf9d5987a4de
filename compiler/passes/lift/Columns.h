// Reductions and scans down the columns of a matrix.
#pragma once

#include "compiler/passes/lift/RowCode.h"

namespace pipec::passes::lift {

/// Whether a pass has one length in all rows, and loads items that lie nearer to the next row's than to its own next.
bool walksColumn(const RowCode& code, const ir::Stmt& pass);

/// For such a pass that only reduces.
Replacement reduceColumns(const RowCode& code, const ir::Stmt& pass);
/// For such a pass without folds. Nothing unless it only stores, at each position, what follows from independent scans.
Replacement scanColumns(const RowCode& code, const ir::Stmt& pass);

// What those two have in common.

/// One part of one column, whose own values `scope` knows.
struct ColumnPart {
  ViewReader& scope;
  ir::Value position, part, column;
};

/// Emits a pass with a position for each of so many parts of each column, in which neighbours have one part.
ir::Values overParts(const RowCode& code, const Captures& captures, ir::Value parts,
                     const std::function<ir::Values(const ColumnPart&)>& fill);
/// A copy of a `Combine`, with no guard and no items yet.
ir::Combine withoutItems(ir::Builder& builder, ViewReader& scope, const ir::Stmt& combine);
/// Takes a divisor of zero for one.
ir::Value quotientOf(ir::Builder& builder, ir::Value dividend, ir::Value divisor);

}  // namespace pipec::passes::lift
