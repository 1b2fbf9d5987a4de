// The pass between the lexer and the parser.
#pragma once

#include <span>
#include <vector>

#include "compiler/syntax/Token.h"

namespace pipec::syntax {

/// Whether a statement goes on over a line end between the two, outside any bracket.
bool continuesBetween(const Token& last, const Token& next);

/// Keeps only the line ends that end a statement, matches brackets, and gives their own types to the tokens that the
/// grammar could not tell apart with a fixed lookahead. Throws `CompileError` for brackets that do not match.
std::vector<Token> layOut(std::span<const Token> tokens);

}  // namespace pipec::syntax
