// Splits a module into kernels and the host's plan.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/plan/Kernel.h"
#include "runtime/plan/Plan.h"

namespace pipec::plan {

/// The module must be optimised. `target` generates each kernel, in the plan's order.
rt::Plan makePlan(const ir::Module& module, Target& target);

}  // namespace pipec::plan
