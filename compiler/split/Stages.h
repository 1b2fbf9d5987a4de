// Rewrites one statement on a large array to cover a chunk, and notes what is known of its results. `stmt` is the
// unsplit program's, and `node` a copy of its node.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

/// For a map or a pass.
ir::Values emitSweep(Context& cx, const ir::Stmt& stmt);

/// For an output that is made item by item, of which each chunk gives its share.
void emitStreamed(Context& cx, const ir::Output& output);

/// Gives the length of the whole slice, and this chunk's part of its columns.
ir::Values emitSlice(Context& cx, const ir::Stmt& stmt, const ir::Slice& node);

/// For a `Summary` or a `GroupBy` of a large array. The latter is only cut down to one chunk, and left for later.
ir::Values emitOnChunk(Context& cx, const ir::Stmt& stmt, ir::Node node);

}  // namespace pipec::split
