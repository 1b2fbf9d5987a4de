// Tokens as plain data, and the lexer that makes them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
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

inline bool isAnyOf(const Token& token, std::initializer_list<size_t> types) {
  return std::ranges::find(types, token.type) != types.end();
}

/// A name or a keyword.
bool isWord(Range token);

std::optional<ast::BinaryOp> binaryOpSpelled(std::string_view text);

/// Every token and line end, malformed ones too. Throws `CompileError` for text that is not UTF-8, or that takes
/// `read` past a limit.
std::vector<Token> lex(Range text, TextRead& read);

/// What `lex` gave for that text, and then the end of the input. Throws `CompileError` for a malformed token.
std::vector<Token> terminate(Range text, std::vector<Token> tokens);

}  // namespace pipec::syntax
