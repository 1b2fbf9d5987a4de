// Text is hashed and compared eight bytes at a time. LLVM cannot join such loads, since each has its own test of the
// buffer's bounds and a GPU loads only aligned words.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// Whether it is the last of the operations that put eight neighbouring bytes of a buffer into a word, the first byte
/// lowest.
bool isWordLoad(const ir::Module& module, const ir::Compute& node);

/// The value of such an operation. The loads of single bytes are then dead code.
std::optional<Value> asWordLoad(const Evaluator& scope, const ir::Compute& node);

}  // namespace pipec::codegen
