// Evaluates expressions, emitting IR for whatever is not known at compile time.
#pragma once

#include <functional>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

/// `expected` only decides the type of an `if` or an array that holds nothing but literals.
Value evaluate(Context& cx, Scope& scope, const ast::Expr& expr, const Type* expected = nullptr);
/// For a value that is annotated with that type, or assigned to a variable of it.
Value evaluateAs(Context& cx, Scope& scope, const ast::Expr& expr, const Type& type);
ir::Value evaluateCondition(Context& cx, Scope& scope, const ast::Expr& expr);

/// Chooses among the arms, each of which `arm` evaluates. A missing `else` has no value.
Value evaluateIf(Context& cx, Scope& scope, const ast::If& syntax, const std::function<Value(const ast::Expr&)>& arm,
                 const Type* expected = nullptr);

}  // namespace pipec::checker
