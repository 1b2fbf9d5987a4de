// PTX, compiled by the driver and ready to launch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/Plan.h"
#include "runtime/cuda/Queue.h"

namespace pipec::rt::cuda {

class GpuKernels final : public Kernels {
 public:
  GpuKernels(const Queue& queue, const std::string& ptx, std::span<const Kernel> kernels);

  int64_t residency(uint32_t kernel) override { return entries_[kernel].residency; }
  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) override;

 private:
  struct Entry {
    Function function;
    uint32_t threads;
    uint32_t sharedBytes;
    int64_t residency;
  };

  Entry prepare(const Kernel& kernel) const;

  const Queue& queue_;
  std::shared_ptr<OpaqueModule> module_;
  std::vector<Entry> entries_;
};

}  // namespace pipec::rt::cuda
