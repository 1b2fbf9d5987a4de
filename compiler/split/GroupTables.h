// Groups whose rows are only reduced. Each chunk is grouped by itself, and its state is its keys and their totals.
#pragma once

#include "compiler/split/Marks.h"
#include "compiler/split/State.h"

namespace pipec::split {

struct ChunkGroups {
  const Mark* mark;
  ir::Values captured;  ///< What stands for the mark's.
  ir::Values chunk;     ///< The length and the columns of the items.
  ir::Values leaves;    ///< Placeholders for the groups of all chunks, which the module's later statements read.
};

/// Rewrites those statements to do without the placeholders.
void tabulate(ir::Module& module, const ChunkGroups& groups, State& state);

}  // namespace pipec::split
