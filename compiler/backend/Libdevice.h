// NVIDIA's library of mathematical functions for GPU code, which ships as LLVM bitcode.
#pragma once

#include <stdexcept>

#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// The message says how to get the library.
class MissingLibdevice : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Gives the `__nv_*` functions that the unit calls internal definitions. If it calls none, no library is needed.
void linkLibdevice(Unit& unit);

}  // namespace pipec::backend
