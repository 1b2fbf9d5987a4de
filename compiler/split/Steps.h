// The three steps that Split.h names. Each throws `Obstacle` for a script that cannot be split.
#pragma once

#include "compiler/split/State.h"

namespace pipec::split {

/// Rewrites a program so that it sees one chunk of each large input, and learns of the others through the state.
/// The only chunked stages that it leaves are groupings of one chunk, at top level, whose results are for all chunks.
void coverOneChunk(ir::Module& module, State& state);

/// Makes each chunked `GroupBy` a plain one of its chunk, and gives its readers the totals for all chunks.
void tabulate(ir::Module& module, State& state);

/// Cuts a part out of the module that does the work of all three.
ir::Module cutPart(ir::Module& module, State& state, Part part);

}  // namespace pipec::split
