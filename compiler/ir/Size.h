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

/// Counts the operations that a stage makes, so that one which multiplies them is stopped before it has made them all.
class OperationCount {
 public:
  explicit OperationCount(const Module& module);

  /// Blames the line that is being rewritten.
  void requireFew() const;

 private:
  const Module& module_;
  size_t before_;
  size_t most_;
};

/// Of a module that has been fused.
void requireFewKernels(const Module& module);

/// Given how many there are up to that place.
void requireFewKernels(const Module& module, int64_t kernels, Origin place);

}  // namespace pipec::ir
