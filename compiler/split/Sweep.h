// Rewrites one map or pass over a large array to cover a chunk.
#pragma once

#include "compiler/split/Spaces.h"
#include "compiler/split/State.h"

namespace pipec::split {

struct Sweep {
  const ir::Stmt& stmt;
  ir::Values inputs;  ///< What stands for the statement's.
  Space space;
  ir::Value guard;  ///< Where it is false, the results are not used.
};

/// Gives what stands for the statement's results, and adds what is known of them to `spaces`.
ir::Values emitSweep(ir::Builder& builder, State& state, Spaces& spaces, const Sweep& sweep);

}  // namespace pipec::split
