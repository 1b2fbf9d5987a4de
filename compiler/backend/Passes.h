// Runs LLVM's optimiser.
#pragma once

#include <string_view>

#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// `pipeline` is in the notation of `opt -passes`, so that it can be tried out with that tool.
void runPasses(Unit& unit, std::string_view pipeline);

/// For settings that LLVM offers only on a command line.
void setOption(const char* name, const char* value);

/// In instructions. Many of LLVM's passes take time that grows with the square of this.
size_t largestFunctionOf(const Unit& unit);

}  // namespace pipec::backend
