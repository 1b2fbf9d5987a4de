// Puts the place where the parser got stuck into the script's own words.
#pragma once

#include "compiler/syntax/ParseTree.h"

namespace pipec::syntax {

/// Throws the `CompileError` for the parser's current token.
[[noreturn]] void failAtCurrentToken(const Source& source, antlr4::Parser& parser);

}  // namespace pipec::syntax
