// A pass of an exported function.
#pragma once

#include "compiler/codegen/exports/Holdings.h"

namespace pipec::codegen {

/// Every thread must call. Gives them all its totals, in the scope, and leaves its buffers with the holdings.
void runHeldPass(GpuEmitter& k, Evaluator& scope, Holdings& holdings, const ir::Stmt& stmt);

}  // namespace pipec::codegen
