// Recognises the syntax of other languages in a statement that did not parse.
#pragma once

#include <span>
#include <vector>

#include "compiler/syntax/Diagnostic.h"
#include "compiler/syntax/Token.h"

namespace pipec::syntax {

/// An error that gives Pipe's spelling for each habit among the tokens, in order.
std::vector<CompileError> findHabits(std::span<const Token> statement);

}  // namespace pipec::syntax
