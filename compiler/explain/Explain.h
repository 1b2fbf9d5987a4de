// Plans a module, and reports on what the planner did.
#pragma once

#include "compiler/explain/Report.h"
#include "compiler/plan/Kernel.h"

namespace pipec::explain {

/// The module must be optimised, with fusion if `fused`.
Report makeReport(ir::Module& module, plan::Target& target, bool fused);

}  // namespace pipec::explain
