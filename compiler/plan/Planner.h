// Splits a module into kernels and the host's plan.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/plan/Kernel.h"
#include "runtime/plan/Plan.h"

namespace pipec::plan {

/// The module must be optimised. `target` generates each kernel, in the plan's order. The first `rehearsed`
/// statements of its body make the plan's rehearsal.
rt::Plan makePlan(const ir::Module& module, Target& target, std::optional<size_t> rehearsed = std::nullopt);

}  // namespace pipec::plan
