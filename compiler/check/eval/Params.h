// Constants that whoever compiles a script may replace.
#pragma once

#include <deque>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

/// It must outlive the names that it binds. A wrong replacement throws `std::invalid_argument`.
class Params {
 public:
  explicit Params(Context& cx) : cx_(cx) {}

  void declare(Scope& scope, const ast::Param& param);
  /// Refuses a replacement for a name that no `param` has.
  void requireAllUsed() const;

 private:
  /// Values point into a replacement's text and syntax.
  struct Replacement {
    Source source;
    std::vector<ast::Stmt> statements;
  };

  Value valueOf(Scope& scope, const ast::Param& param);
  Value replaced(Scope& scope, const ast::Param& param, const Value& original, std::string_view text);

  Context& cx_;
  std::set<std::string_view> names_;
  std::deque<Replacement> replacements_;
};

}  // namespace pipec::checker
