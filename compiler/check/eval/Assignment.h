// Assigning to variables and to their parts. Values never change, so a variable gets a new one with that part replaced.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

void executeAssignment(Context& cx, Scope& scope, const ast::Assign& assignment);

}  // namespace pipec::checker
