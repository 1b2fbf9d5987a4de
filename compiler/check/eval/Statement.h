// Runs the statements that may stand in any block.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

inline constexpr std::string_view kContinue = "continue";

/// What a statement's surroundings allow. A value's block allows neither.
struct Flow {
  bool prints = false;  ///< Whether an expression's value is printed, or dropped.
  bool breaks = false;
};

void execute(Context& cx, Scope& scope, const ast::Stmt& stmt, Flow flow);
/// Runs an expression as a statement. The arms of an `if` and the parts of a block are statements too then.
void execute(Context& cx, Scope& scope, const ast::Expr& expr, Flow flow);

Value evaluateBlock(Context& cx, Scope& scope, const ast::Block& block, const Type* expected);

void define(Context& cx, Scope& scope, const ast::Define& definition);

}  // namespace pipec::checker
