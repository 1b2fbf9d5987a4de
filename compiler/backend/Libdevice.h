// NVIDIA's library of mathematical functions for GPU code, which ships as LLVM bitcode.
#pragma once

#include <stdexcept>
#include <string>

#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// The message says how to get the library.
class MissingLibdevice : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file that would be linked now, or empty if there is none.
std::string libdevicePath();

/// Adds a last place to look, for an installation that knows where its own copy is.
void offerLibdevice(std::string folder);

/// Gives the `__nv_*` functions that the unit calls internal definitions. If it calls none, no library is needed.
void linkLibdevice(Unit& unit);

}  // namespace pipec::backend
