// Rewrites one map or pass over a large array to cover a chunk.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

/// Gives what stands for the statement's results, and notes what is known of them.
ir::Values emitSweep(Context& cx, const ir::Stmt& stmt);

}  // namespace pipec::split
