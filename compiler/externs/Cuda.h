// From an `extern`'s CUDA source to PTX.
#pragma once

#include <string>

#include "compiler/ir/Extern.h"

namespace pipec::externs {

struct CompiledCuda {
  std::string ptx;
  std::string symbol;  ///< Of the kernel, or of a function as `Glue::kFunction` describes it.
};

/// Throws `CompileError` for errors in the source, at their own lines, and for a declaration that disagrees with it.
CompiledCuda compileCuda(const ir::Extern& declared, int arch);

}  // namespace pipec::externs
