// The lengths that a type declares, and those that a value provably has.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

/// The type of a closed value, with an implied length for each level of rows that provably have just one.
Type shapeOf(Context& cx, const Value& value);

/// The length of each of the rows, if they provably have one. It is 0 for no rows, unless a type has declared it.
ir::Value widthOf(Context& cx, const Array& rows);

/// Checks the lengths of a value that has the type otherwise, and gives the type with a value for each. If the value is
/// an `input`, a length that disagrees is the caller's fault.
Type requireLengths(Context& cx, const Value& value, Type type, std::string_view input = {});
/// Checks likewise, and gives the value with the type's own lengths in place of the equal ones that it had.
Value conform(Context& cx, const Value& value, const Type& type, std::string_view input = {});

/// Binds each length that the type only names to that of the value, which has the type otherwise.
void bindLengths(Context& cx, Scope& scope, const Value& value, Type type);

}  // namespace pipec::checker
