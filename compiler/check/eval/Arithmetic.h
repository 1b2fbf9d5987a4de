// Arithmetic, bit operations and the scalar functions, on numbers with and without a type.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// The operation as the language defines it, item by item and field by field. `Pow`, `FloorDiv` and `Mod` take
/// integers and floats alike.
Value arithmetic(Context& cx, ir::Op op, const Values& operands);

/// `~`, likewise.
Value invert(Context& cx, const Value& operand);
/// The bits of numbers as the type that `typeName` names.
Value bitCast(Context& cx, const Value& operand, const Value& typeName);

/// Fails if the literal is too large.
Value checkedLiteral(const Context& cx, Literal literal);

}  // namespace pipec::checker
