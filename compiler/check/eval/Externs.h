// Calls of a script's `extern` functions and kernels.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

/// The body of one. The scope has the arguments of the call.
Value evaluateExtern(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax);

}  // namespace pipec::checker
