// Reductions down the columns of a matrix.
#pragma once

#include "compiler/passes/lift/RowCode.h"

namespace pipec::passes::lift {

/// Whether a pass has one length in all rows, and loads items that lie nearer to the next row's than to its own next.
bool walksColumn(const RowCode& code, const ir::Stmt& pass);

/// For such a pass that only reduces.
Replacement reduceColumns(const RowCode& code, const ir::Stmt& pass);

}  // namespace pipec::passes::lift
