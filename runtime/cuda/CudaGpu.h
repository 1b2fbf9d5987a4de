// A stream in a CUDA context, as a device.
#pragma once

#include <memory>
#include <optional>

#include "runtime/cuda/Movers.h"
#include "runtime/cuda/Staging.h"
#include "runtime/machine/Device.h"

namespace pipec::rt::cuda {

/// May be used from any thread, one at a time, and leaves that thread's CUDA context as it was. Allocating and
/// releasing need not wait their turn.
class CudaGpu final : public Device {
 public:
  /// Starts on a stream of its own.
  CudaGpu(GpuContext context, std::shared_ptr<const Movers> movers);

  const GpuContext& context() const { return context_; }
  Stream stream() const { return stream_; }
  /// Those that no process has allocated.
  size_t freeBytes() const;

  void join(void* stream) override;
  void moveTo(void* stream) override { stream_ = static_cast<Stream>(stream); }
  bool isRecording() const override;
  void copy(const ColumnCopy& copy) override;
  void gather(const ColumnCopy& copy) override;
  void put(std::span<const WordCopy> words) override { movers_->put(words, stream_); }
  void check(const OffsetsCheck& check) override { movers_->check(check, stream_); }

  std::string_view kind() const override { return "gpu"; }
  bool sharesHostMemory() const override { return false; }
  Address allocate(size_t bytes) override;
  void release(Address block, size_t) noexcept override { context_.dispose(block, driver().cuMemFree); }
  void zero(Address to, size_t bytes) override;
  void upload(Address to, std::span<const std::byte> from) override;
  void download(std::span<std::byte> to, Address from) override;
  void finish() override;
  double time(const std::function<void()>& ask) override;

 private:
  void requireNoCapture() const;
  void wait() const;
  /// Whether a copy of this memory should go through `staging_`. If so, that is ready and all earlier work is done.
  bool stages(std::span<const std::byte> host);

  GpuContext context_;
  std::shared_ptr<const Movers> movers_;
  std::shared_ptr<OpaqueStream> ownStream_;
  Stream stream_ = nullptr;
  std::shared_ptr<std::byte> pinned_;
  std::optional<Staging> staging_;
};

}  // namespace pipec::rt::cuda
