// `for`, `while` and `break`. A `break` sets a hidden variable, and whatever follows it in the loop tests that.
#pragma once

#include <functional>

#include "compiler/check/eval/Statement.h"

namespace pipec::checker {

void executeFor(Context& cx, Scope& scope, const ast::For& loop, Flow flow);
void executeWhile(Context& cx, Scope& scope, const ast::While& loop, Flow flow);

// These concern the innermost loop.
void executeBreak(Context& cx, Scope& scope);
bool mayHaveBroken(Context& cx, const Scope& scope);
void unlessBroken(Context& cx, Scope& scope, const std::function<void()>& rest);

}  // namespace pipec::checker
