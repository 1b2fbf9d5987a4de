// PTX, compiled by the driver and ready to launch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/cuda/GpuContext.h"
#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt::cuda {

/// Any number of threads may launch at once.
class GpuCode {
 public:
  /// Throws `Error::Kind::File` if the PTX does not suit the GPU or its driver.
  GpuCode(GpuContext context, const std::string& ptx, std::span<const Kernel> kernels);

  int64_t residency(uint32_t kernel) const { return entries_[kernel].residency; }
  void launch(uint32_t kernel, Grid grid, std::span<const Word> arguments, Stream stream) const;

 private:
  struct Entry {
    Function function;
    int64_t residency;
    bool startsEarly;
  };

  Entry prepare(const Kernel& kernel) const;

  GpuContext context_;
  std::shared_ptr<OpaqueModule> module_;
  std::vector<Entry> entries_;
};

}  // namespace pipec::rt::cuda
