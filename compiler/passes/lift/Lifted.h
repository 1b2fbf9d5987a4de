// The ways to run one statement for all rows at once. Each emits top-level work, and says how a row reads its share.
#pragma once

#include "compiler/passes/lift/FlatRows.h"

namespace pipec::passes::lift {

/// The body of a map or a pass, with the passes that are worth lifting fused, and out of its branches.
ir::Region withPassesExposed(ir::Builder& builder, const ir::Region& body);
/// Lifts a row's first passes, for as long as `storesByLoops` holds for them. They must not have been fused.
ir::Region withLeadingLoopsLifted(ir::Builder& builder, ir::Value rows, const ir::Region& body);
/// As `liftRows`, for rows that teams have turned down.
ir::Region withEachStageLifted(ir::Builder& builder, ir::Value rows, const ir::Region& body);

/// A pass without folds, as one pass over the items. Its `Accumulate`s must be atomic.
Replacement spreadPass(const FlatRows& flat, const ir::Stmt& pass);

/// A pass that only reduces. `lengths` is that of its rows, unless the code turns out to have none.
Replacement sharePass(const RowCode& code, const RowLengths& lengths, const ir::Stmt& stmt);

/// A pass with folds, as a loop for each row that stores into flat buffers. It may hold no `Accumulate`.
Replacement foldEachRow(const FlatRows& flat, const ir::Stmt& pass);

/// The body of a map or a pass, in which sorts take cheap views rather than stored copies, as only a lifted sort can.
/// A sort of a few items becomes a view itself.
ir::Region withViewsSorted(ir::Builder& builder, const ir::Region& body);

Replacement sortEachRow(const FlatRows& flat, const ir::Stmt& sort);

Replacement claimEachRow(const RowCode& code, const ir::Stmt& claim);

}  // namespace pipec::passes::lift
