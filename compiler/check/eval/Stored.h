// Values in memory, as inputs, outputs and loops need them: words and buffers in the order of `rt::leavesOf`.
#pragma once

#include <span>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// The value's type is closed. Fusion may not bypass `pinned` buffers.
ir::Values store(Context& cx, const Value& value, bool pinned = false);
Value load(Context& cx, const Type& type, std::span<const ir::Value> leaves);

/// Emits the leaves of one of the module's inputs.
ir::Values inputLeaves(Context& cx, uint32_t input, const Type& type);

}  // namespace pipec::checker
