// Gives the chunked stages their code. Each function takes the unsplit program's statement, and a copy of its node.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

/// Gives the length of the whole slice, and this chunk's part of its columns.
ir::Values emitSlice(Context& cx, const ir::Stmt& stmt, const ir::Slice& node);

/// For a `Summary` or a `GroupBy` of a large array. The latter is only cut down to one chunk, and left for later.
ir::Values emitOnChunk(Context& cx, const ir::Stmt& stmt, ir::Node node);

}  // namespace pipec::split
