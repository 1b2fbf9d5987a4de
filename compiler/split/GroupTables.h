// Groups whose rows are only reduced. Each chunk is grouped by itself, and its state is its keys and their totals.
#pragma once

#include "compiler/split/State.h"

namespace pipec::split {

/// Makes each chunked `GroupBy` a plain one of its chunk, and gives its readers the totals for all chunks.
void tabulate(ir::Module& module, State& state);

}  // namespace pipec::split
