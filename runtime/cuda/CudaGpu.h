// A stream in a CUDA context, as a device.
#pragma once

#include <memory>

#include "runtime/cuda/Movers.h"
#include "runtime/cuda/Staging.h"
#include "runtime/machine/Gpu.h"

namespace pipec::rt::cuda {

/// Any thread may release a block at any time.
class CudaGpu final : public Gpu {
 public:
  /// Starts on a stream of its own. With no `movers`, it loads them when it first needs them.
  explicit CudaGpu(GpuContext context, std::shared_ptr<const Movers> movers = nullptr);

  /// Finishes the work so far, and sends the rest to a stream of the caller's.
  void moveTo(Stream stream);
  bool isCapturing() const;
  void copy(const ColumnCopy& copy);

  std::string_view kind() const override { return "gpu"; }
  bool sharesHostMemory() const override { return false; }
  std::string name() const override;
  int arch() const override { return archOf(context_.gpu()); }
  void* stream() const override { return stream_; }
  std::unique_ptr<Kernels> load(const Plan& plan, const std::string& ptx) override;

  Address allocate(size_t bytes) override;
  void release(Address block, size_t) noexcept override { context_.dispose(block, driver().cuMemFree); }
  void zero(Address to, size_t bytes) override;
  void copy(Address to, const Column& from, size_t itemBytes) override;
  void upload(Address to, std::span<const std::byte> from) override;
  void download(std::span<std::byte> to, Address from) override;
  double time(const std::function<void()>& ask) override;

 private:
  void requireNoCapture() const;
  void* pinned();
  void wait() const;

  GpuContext context_;
  std::shared_ptr<const Movers> movers_;
  std::shared_ptr<OpaqueStream> ownStream_;
  Stream stream_ = nullptr;
  std::shared_ptr<void> pinned_;
  Staging staging_{context_};
};

}  // namespace pipec::rt::cuda
