// PTX, compiled by the driver and ready to launch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/cuda/GpuContext.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt::cuda {

/// Any number of threads may launch at once.
class GpuCode {
 public:
  /// Throws `Error::Kind::File` if the PTX does not suit the GPU or its driver.
  GpuCode(GpuContext context, const std::string& ptx, std::span<const Kernel> kernels);

  int64_t residency(uint32_t kernel) const { return entries_[kernel].residency; }
  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments, Stream stream) const;

 private:
  struct Entry {
    Function function;
    uint32_t threads;
    uint32_t sharedBytes;
    int64_t residency;
  };

  Entry prepare(const Kernel& kernel) const;

  GpuContext context_;
  std::shared_ptr<OpaqueModule> module_;
  std::vector<Entry> entries_;
};

/// Code on one stream.
class GpuKernels final : public Kernels {
 public:
  GpuKernels(std::shared_ptr<const GpuCode> code, Stream stream) : code_(std::move(code)), stream_(stream) {}

  int64_t residency(uint32_t kernel) override { return code_->residency(kernel); }
  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) override {
    code_->launch(kernel, blocks, arguments, stream_);
  }

 private:
  std::shared_ptr<const GpuCode> code_;
  Stream stream_;
};

}  // namespace pipec::rt::cuda
