// Parses as much of a script as it can, so that one run can report several errors.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec {

/// More than this many errors would push the first one off the screen.
inline constexpr size_t kMaxErrors = 20;

/// Throws one `CompileError` that shows them all, if there are any.
void raiseAll(std::span<const CompileError> errors);

/// A top-level statement that did not parse.
struct BrokenStatement {
  std::vector<CompileError> errors;
  std::vector<std::string_view> names;  ///< Those that it seems to define.
  bool isImport = false;                ///< If so, it may define any name.
  Range range = {};
};

using ParsedStatement = std::variant<ast::Stmt, BrokenStatement>;

/// The top-level statements in order, up to the `kMaxErrors`th broken one. Throws `CompileError` for a fault
/// that is no single statement's, such as text that is not UTF-8.
std::vector<ParsedStatement> parseWithRecovery(const Source& source);
/// The same for one of several files, which share the limits on their length.
std::vector<ParsedStatement> parseWithRecovery(const Source& source, TextRead& read);

}  // namespace pipec
