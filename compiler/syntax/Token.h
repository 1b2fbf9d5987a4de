// Tokens as plain data, and the lexer that makes them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"

namespace pipec::syntax {

struct Token {
  size_t type;  ///< As the generated parser numbers them.
  Range range;
};

inline std::string_view textOf(Range range) {
  return std::string_view(range.source->text).substr(range.begin, range.end - range.begin);
}

/// A name or a keyword.
bool isWord(Range token);

std::optional<ast::BinaryOp> binaryOpSpelled(std::string_view text);

/// Every token and line end, then the end of the input. Throws `CompileError` for text that is no token.
std::vector<Token> tokenize(Range text);

}  // namespace pipec::syntax
