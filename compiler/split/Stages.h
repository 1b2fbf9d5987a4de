// Rewrites one statement on a large array to cover a chunk, and notes what is known of its results. `stmt` is the
// unsplit program's, and `node` a copy of its node.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

/// For a map or a pass.
ir::Values emitSweep(Context& cx, const ir::Stmt& stmt);

/// For a pass that only reduces, and stands in a map or a pass whose values `scope` knows. Gives the totals of its
/// `Combine`s for this chunk alone.
ir::Values emitShares(Context& cx, const ir::Rewriter& scope, const ir::Stmt& pass);

/// For an output that is made item by item, of which each chunk gives its share.
void emitStreamed(Context& cx, const ir::Output& output);

/// Gives the length of the whole slice, and this chunk's part of its columns.
ir::Values emitSlice(Context& cx, const ir::Stmt& stmt, const ir::Slice& node);

/// Gives the length of the whole result, and this chunk's part of its columns.
ir::Values emitCarry(Context& cx, const ir::Stmt& stmt, const ir::Carry& node);

/// For a `Summary` or a `GroupBy` of a large array. The latter is only cut down to one chunk, and left for later.
ir::Values emitOnChunk(Context& cx, const ir::Stmt& stmt, ir::Node node);

}  // namespace pipec::split
