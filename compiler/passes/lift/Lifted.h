// The ways to run one statement for all rows at once. Each emits top-level work, and says how a row reads its share.
#pragma once

#include "compiler/passes/lift/Layout.h"

namespace pipec::passes::lift {

/// A pass without folds, as one pass over the items. Its `Accumulate`s must be atomic.
Replacement spreadPass(const Layout& layout, const ir::Stmt& pass);

/// A pass that only reduces. `shape` is that of its rows, unless the code turns out to have none.
Replacement sharePass(const RowCode& code, const Shape& shape, const ir::Stmt& stmt);

/// A pass with folds, as a loop for each row that stores into flat buffers. It may hold no `Accumulate`.
Replacement foldEachRow(const Layout& layout, const ir::Stmt& pass);

Replacement sortEachRow(const Layout& layout, const ir::Stmt& sort);

}  // namespace pipec::passes::lift
