// Values in memory, as inputs, outputs and loops need them: words and buffers in the order of `rt::leavesOf`.
#pragma once

#include <span>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// The value's type is closed. Fusion may not bypass `pinned` buffers.
ir::Values store(Context& cx, const Value& value, bool pinned = false);
/// Rows that have a length in `layout` get no offsets. They must have that very length, as after `conform`.
ir::Values store(Context& cx, const Value& value, const Type& layout, bool pinned = false);
/// The leaves show which rows have offsets.
Value load(Context& cx, const Type& type, std::span<const ir::Value> leaves);
/// The same, with the layout's lengths in place of the leaves that say as much.
Value loadShaped(Context& cx, const Type& layout, ir::Values leaves);
ir::Values withLengthsOf(Type layout, ir::Values leaves);

/// Where the row at a position starts, and its length. `bounds` is the offsets or the width.
std::pair<ir::Value, ir::Value> locateRow(ir::Builder& b, ir::Value bounds, ir::Value position);

/// How an N-D array of scalars is passed with a step for each dimension: as `Layouts::stridedInputs` says.
Type stridedLayoutOf(const Type& array);
/// From the leaves of that. The step of the dimension `unit` is taken to be 1.
Value loadStrided(Context& cx, std::span<const ir::Value> leaves, size_t unit);

/// Emits the leaves of one of the module's inputs.
ir::Values inputLeaves(Context& cx, uint32_t input, const Type& layout);

}  // namespace pipec::checker
