// Lets the checker go on after an error, so that one run reports several, and none that only follows from another.
#pragma once

#include <functional>
#include <vector>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Recovery.h"

namespace pipec::checker {

/// The errors of one file.
class ErrorLog {
 public:
  /// Passes the statement to `check` if it parsed. If either fails, its names are bound as broken.
  void attempt(Context& cx, Scope& scope, const ParsedStatement& statement,
               const std::function<void(const ast::Stmt&)>& check);
  /// Throws one `CompileError` that shows them all, if there are any.
  void raise() const { raiseAll(errors_); }

 private:
  void add(const CompileError& error);

  std::vector<CompileError> errors_;
  bool checks_ = true;  ///< False once nothing but syntax errors can be trusted.
};

/// Abandons the current statement in silence if the name's definition has failed. The binding may be null.
void requireIntact(const Binding* binding);

}  // namespace pipec::checker
