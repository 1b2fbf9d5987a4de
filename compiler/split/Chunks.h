// Rewrites a program so that it sees one chunk of each large input, and learns of the others through the state.
#pragma once

#include "compiler/split/GroupTables.h"
#include "compiler/split/Marks.h"
#include "compiler/split/State.h"

namespace pipec::split {

/// Gives the groupings of large arrays, which are left to do, in their order.
std::vector<ChunkGroups> coverOneChunk(ir::Module& module, const Marks& marks, State& state);

}  // namespace pipec::split
