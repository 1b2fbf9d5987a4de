// The compiler inside a process that is not its own.
#pragma once

#include <functional>

#include "runtime/include/pipec/runtime.h"

namespace pipec::driver {

/// Runs work that compiles, from any thread, and reports what it throws as the C API does.
pipec_status compiling(const std::function<void()>& work) noexcept;

}  // namespace pipec::driver
