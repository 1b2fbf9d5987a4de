// From a script's `export` functions to assembly that any kernel can hold.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/Export.h"
#include "compiler/stages/Compiler.h"

namespace pipec {

struct DeviceFunction {
  ir::Export declared;
  /// For CUDA's `asm`. Its operands are 32-bit words: those of the result, the thread's number, the address of its
  /// shared memory, and those of the arguments. `codegen::heldScalarsOf` gives their order.
  std::string assembly;
  uint32_t sharedBytes;
};

/// Throws `CompileError` for one that threads cannot run by themselves.
DeviceFunction compileExport(ir::Export function, const CompileOptions& options);

}  // namespace pipec
