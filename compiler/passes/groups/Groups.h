// Groups whose rows are only ever reduced need no sort while their keys span a narrow range: each item can go straight
// to its key's slot in a table. The plan finds the range, and branches.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::passes {

/// Leaves no `GroupBy`. Those whose rows are needed for anything else become their sort alone.
void tabulateGroups(ir::Module& module);

}  // namespace pipec::passes
