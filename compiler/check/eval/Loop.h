// `for` and `while`. `break` and `continue` set a hidden variable, and whatever follows them in the loop tests that.
#pragma once

#include <functional>

#include "compiler/check/eval/Statement.h"

namespace pipec::checker {

void executeFor(Context& cx, Scope& scope, const ast::For& loop, Flow flow);
void executeWhile(Context& cx, Scope& scope, const ast::While& loop, Flow flow);

// These concern the innermost loop.
void executeBreak(Context& cx, Scope& scope);
void executeContinue(Context& cx, Scope& scope);
bool mayHaveLeftRound(Context& cx, const Scope& scope);
void unlessLeftRound(Context& cx, Scope& scope, const std::function<void()>& rest);

}  // namespace pipec::checker
