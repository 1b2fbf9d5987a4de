// The optimiser and the planner, as `--debug` uses them.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/plan/Kernel.h"
#include "runtime/plan/Plan.h"

namespace pipec::debug {

/// Optimises the rehearsal and the script apart, and makes the body the first and then the second. Gives the number
/// of the rehearsal's statements.
size_t optimise(ir::Module& module, bool fuse);

/// Of a module that `optimise` has made. The script's kernels are those that it has without `--debug`.
rt::Plan makePlan(ir::Module& module, plan::Target& target, size_t rehearsed);

}  // namespace pipec::debug
