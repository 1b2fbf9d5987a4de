// NVIDIA's library of mathematical functions for GPU code, which ships as LLVM bitcode.
#pragma once

#include <string>

#include "compiler/backend/Toolkit.h"
#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// The file that would be linked now, or empty if there is none.
std::string libdevicePath();

/// Gives the `__nv_*` functions that the unit calls internal definitions. If it calls none, no library is needed.
void linkLibdevice(Unit& unit);

}  // namespace pipec::backend
