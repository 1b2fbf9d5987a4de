// The way from the checker's IR to the planner's.
#pragma once

#include <span>
#include <string_view>

#include "compiler/ir/Verifier.h"

namespace pipec::passes {

struct Step {
  std::string_view name;
  void (*run)(ir::Module&);
  ir::Form leaves;
  /// Throws `CompileError` if the module has too many kernels, as far as that can be told by now.
  void (*limit)(const ir::Module&) = nullptr;
  bool mergesKernels = false;
};

/// In order. The first takes a module of `Form::Plain`.
std::span<const Step> steps();

/// Runs the step within a budget, removes the code that it leaves dead, and verifies the rest.
void run(const Step& step, ir::Module& module);

/// Runs all the steps. Without `fuse`, top-level passes stay as the script has them.
void optimise(ir::Module& module, bool fuse);

}  // namespace pipec::passes
