// Variables in memory. Rows are views of their buffers, so it takes a record of those to update them in place.
#pragma once

#include <optional>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// As `loadShaped`, and records where the rows are.
Value loadVariable(Context& cx, const Type& layout, ir::Values leaves);
/// The leaves of a value whose rows all come from `loadVariable`. Its other arrays are as they are.
std::optional<ir::Values> recordedLeaves(const Context& cx, const Value& value);
/// As `store`, with no copy of such rows if they have that layout.
ir::Values storeVariable(Context& cx, const Value& value, const Type& layout);

}  // namespace pipec::checker
