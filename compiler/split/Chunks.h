// Rewrites a program so that it sees one chunk of each large input, and learns of the others through the state.
#pragma once

#include "compiler/split/State.h"

namespace pipec::split {

/// The only chunked stages that it leaves are groupings of one chunk, at top level, whose results are for all chunks.
void coverOneChunk(ir::Module& module, State& state);

}  // namespace pipec::split
