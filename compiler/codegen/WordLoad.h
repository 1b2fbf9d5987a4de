// Text is hashed and compared eight bytes at a time. LLVM cannot join such loads, since each has its own test of the
// buffer's bounds and a GPU loads only aligned words.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// The operation's value, if it is the last of those that put eight neighbouring bytes of a buffer into a word, the
/// first byte lowest. The loads of single bytes are then dead code.
std::optional<Value> asWordLoad(const Evaluator& scope, const ir::Compute& node);

}  // namespace pipec::codegen
