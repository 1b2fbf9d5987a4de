// Keeps the stages after the checker within the limits. Each function throws `CompileError`, blaming a line.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/limits/Budget.h"

namespace pipec::ir {

/// For one stage that works on the module, unless that has too many operations already.
[[nodiscard]] limits::Budget budgetFor(const Module& module);

/// Of a module that has been fused.
void requireFewKernels(const Module& module);

/// Given how many there are up to that place.
void requireFewKernels(const Module& module, int64_t kernels, Origin place);

}  // namespace pipec::ir
