// The language's operators, and the three functions that like its comparisons take a `str` whole.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

Value applyUnary(Context& cx, ast::UnaryOp op, const Value& operand);
/// Both operands are evaluated already, even of `and` and `or`.
Value applyBinary(Context& cx, ast::BinaryOp op, const Value& left, const Value& right);

/// `min(a, b)` or `max(a, b)`, as `op` says.
Value extreme(Context& cx, ir::Op op, const Value& a, const Value& b);
Value where(Context& cx, const Value& condition, const Value& then, const Value& otherwise);

}  // namespace pipec::checker
