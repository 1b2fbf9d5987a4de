// An NVIDIA GPU as a device.
#pragma once

#include <memory>
#include <string>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// May be used from any thread, one at a time, and leaves that thread's CUDA context as it was.
class Gpu : public Device {
 public:
  virtual std::string name() const = 0;
  /// The compute capability: 90 is sm_90.
  virtual int arch() const = 0;
  /// The `CUstream` that all work goes to, in the GPU's primary context.
  virtual void* stream() const = 0;

  /// The kernels must not outlive the GPU. Throws `Error::Kind::File` if the PTX does not suit the GPU or its driver.
  virtual std::unique_ptr<Kernels> load(const Plan& plan, const std::string& ptx) = 0;
};

/// The first GPU. Takes a few hundred milliseconds, and throws `Error` with the reason if there is none to use.
std::unique_ptr<Gpu> openGpu();

}  // namespace pipec::rt
