// A script's `export` functions, each as a program of its own.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/ir/Export.h"

namespace pipec::checker {

/// `scope` is as it stood just after the definition. The script's own statements must have been finished.
ir::Export checkExport(Context& cx, Scope scope, const ast::Define& definition);

}  // namespace pipec::checker
