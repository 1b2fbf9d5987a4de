// Loading compiled files on a GPU.
#pragma once

#include "runtime/api/Program.h"
#include "runtime/cuda/CudaGpu.h"

namespace pipec::rt {

/// Once it has loaded a file, any number of threads may use it. What it gives may outlive it.
class Gpu {
 public:
  /// Starts the driver, which takes a few hundred milliseconds, and throws `Error` with the reason if there is no such
  /// GPU. The number may be `PIPEC_CURRENT_GPU`.
  explicit Gpu(int32_t number);

  std::string name() const;
  /// The compute capability: 90 is sm_90.
  int arch() const { return cuda::archOf(context_.gpu()); }

  /// On a stream of its own.
  std::shared_ptr<cuda::CudaGpu> openDevice();
  /// Throws `Error::Kind::File` if the PTX does not suit the GPU or its driver.
  Loaded load(const std::string& ptx, std::span<const Kernel> kernels);

 private:
  void loadMovers();

  cuda::GpuContext context_;
  std::shared_ptr<const cuda::Movers> movers_;
};

}  // namespace pipec::rt
