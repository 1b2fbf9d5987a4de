// NVIDIA's library of mathematical functions for GPU code, which ships as LLVM bitcode.
#pragma once

#include <string>

#include "compiler/backend/Unit.h"
#include "runtime/values/Error.h"

namespace pipec::backend {

/// The message says how to get the library.
struct MissingLibdevice : rt::Error {
  explicit MissingLibdevice(const std::string& message) : Error(Kind::File, message) {}
};

/// The file that would be linked now, or empty if there is none.
std::string libdevicePath();

/// Adds a last place to look, for an installation that knows where its own copy is.
void offerLibdevice(std::string folder);

/// Gives the `__nv_*` functions that the unit calls internal definitions. If it calls none, no library is needed.
void linkLibdevice(Unit& unit);

}  // namespace pipec::backend
