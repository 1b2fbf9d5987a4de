// The ways to run one statement for all rows at once. Each emits top-level work, and says how a row reads its share.
#pragma once

#include "compiler/passes/lift/FlatRows.h"

namespace pipec::passes::lift {

/// A pass without folds, as one pass over the items. Its `Accumulate`s must be atomic.
Replacement spreadPass(const FlatRows& flat, const ir::Stmt& pass);

/// A pass that only reduces. `lengths` is that of its rows, unless the code turns out to have none.
Replacement sharePass(const RowCode& code, const RowLengths& lengths, const ir::Stmt& stmt);

/// A pass with folds, as a loop for each row that stores into flat buffers. It may hold no `Accumulate`.
Replacement foldEachRow(const FlatRows& flat, const ir::Stmt& pass);

Replacement sortEachRow(const FlatRows& flat, const ir::Stmt& sort);

}  // namespace pipec::passes::lift
