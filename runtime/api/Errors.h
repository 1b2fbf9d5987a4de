// Errors as the C API reports them, for the runtime and the compiler's library alike.
#pragma once

#include <string_view>

#include "runtime/include/pipec/runtime.h"

namespace pipec::rt {

/// Makes `message` this thread's `pipec_last_error`, and returns `status`.
pipec_status report(pipec_status status, std::string_view message) noexcept;

/// Reports the exception that is being handled: `Error` by its kind, and any unknown one as an internal error.
pipec_status reportCurrentException() noexcept;

/// Runs the body of a C function.
template <typename Work>
pipec_status guarded(Work work) noexcept {
  try {
    work();
    return PIPEC_OK;
  } catch (...) {
    return reportCurrentException();
  }
}

}  // namespace pipec::rt
