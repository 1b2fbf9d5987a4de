#include "compiler/syntax/Ast.h"

#include <array>

namespace pipec::ast {

std::string_view spelling(BinaryOp op) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"or", "and", "==", "!=", "<", "<=", ">", ">=", "|", "^", "&", "<<", ">>", "+", "-", "*", "/", "//", "%", "**"});
  static_assert(kSpellings.size() == static_cast<size_t>(BinaryOp::Pow) + 1);
  return kSpellings[static_cast<size_t>(op)];
}

std::string_view spelling(UnaryOp op) {
  constexpr auto kSpellings = std::to_array<std::string_view>({"not", "-", "~"});
  static_assert(kSpellings.size() == static_cast<size_t>(UnaryOp::Invert) + 1);
  return kSpellings[static_cast<size_t>(op)];
}

}  // namespace pipec::ast
