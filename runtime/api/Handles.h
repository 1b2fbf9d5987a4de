// What the compiler's library needs in order to hand out programs of the C API, and errors as that API reports them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/include/pipec/runtime.h"
#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// For the CPU or the simulator. Neither the device nor the kernels need be safe to use from several threads.
pipec_program* makeHostProgram(Plan plan, std::unique_ptr<Device> device, std::unique_ptr<Kernels> kernels);

/// `pipec_load_memory`, but it throws.
pipec_program* makeGpuProgram(const std::string& file, int32_t gpu);

/// The compute capability of the GPU that `makeGpuProgram` would use on this thread: 90 is sm_90. Starts the driver,
/// and throws `Error` with the reason if there is no such GPU.
int archOfGpu(int32_t gpu);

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
