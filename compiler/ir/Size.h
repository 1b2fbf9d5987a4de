// Keeps the stages after the checker within the limits. Each function throws `CompileError`, blaming a line.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/limits/Budget.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec::ir {

/// Throws the error, which has no place yet, as one at that origin.
[[noreturn]] void refuse(const Module& module, Origin origin, const CompileError& error);

/// For one stage that works on the module, unless that has too many operations already.
[[nodiscard]] limits::Budget budgetFor(const Module& module);

/// For a stage that may multiply operations: a check for it to call as it goes, which stops it once it has made too
/// many.
[[nodiscard]] std::function<void()> operationLimitFor(const Module& module);

/// Of a module that has been fused.
void requireFewKernels(const Module& module);

/// Given how many there are up to that place.
void requireFewKernels(const Module& module, int64_t kernels, Origin place);

}  // namespace pipec::ir
