// Groups whose rows are only ever reduced need no sort: each item can go straight to its key's slot in a table. The
// plan finds the keys' range, or else hashes them, and branches.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::passes {

/// Leaves no `GroupBy`. Those whose rows are needed for anything else become their sort alone.
void tabulateGroups(ir::Module& module);

}  // namespace pipec::passes
