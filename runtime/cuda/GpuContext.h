// A CUDA context, which we share with whatever else in the process uses CUDA.
#pragma once

#include <memory>

#include "runtime/cuda/Driver.h"

namespace pipec::rt::cuda {

/// Makes a context the calling thread's until the end of the scope.
class ContextScope {
 public:
  explicit ContextScope(Context context);
  ContextScope(const ContextScope&) = delete;
  ~ContextScope();

 private:
  bool pushed_ = false;
};

/// Until the end of the scope, the thread may allocate and free even while some stream is capturing a graph.
class CaptureExemption {
 public:
  CaptureExemption() : exchanged_(driver().cuThreadExchangeStreamCaptureMode(&mode_) == Status::Success) {}
  CaptureExemption(const CaptureExemption&) = delete;
  ~CaptureExemption() {
    if (exchanged_) driver().cuThreadExchangeStreamCaptureMode(&mode_);
  }

 private:
  CaptureMode mode_ = CaptureMode::Relaxed;
  bool exchanged_;
};

struct BlockingScope {
  ContextScope context;
  CaptureExemption exemption;
};

/// The GPU with this number, or if that is negative the thread's current one, or else the first.
int findGpu(int number);
int attributeOf(int gpu, DeviceAttribute attribute);
/// The compute capability: 90 is sm_90.
int archOf(int gpu);

/// Copies share the context, and keep a primary one alive.
class GpuContext {
 public:
  /// The primary context of the GPU with this number, or if that is negative the thread's current one, if it has one.
  explicit GpuContext(int number);

  int gpu() const { return gpu_; }
  [[nodiscard]] ContextScope enter() const { return ContextScope(context_.get()); }
  /// The same, for a thread that allocates or waits, which would otherwise spoil a capture on another's stream.
  [[nodiscard]] BlockingScope enterToBlock() const { return {enter(), {}}; }

  /// These three need such a scope. A stream waits for no other.
  std::shared_ptr<OpaqueStream> makeStream() const;
  std::shared_ptr<OpaqueEvent> makeEvent(bool keepsTime) const;
  std::shared_ptr<std::byte> pin(size_t bytes) const;

  /// Runs a driver function that frees something. The driver itself waits for work that may still use it.
  template <typename Handle>
  void dispose(Handle handle, Status (*destroy)(Handle)) const noexcept {
    const CaptureExemption exemption;
    try {
      const ContextScope scope = enter();
      destroy(handle);
    } catch (const std::exception&) {
      // These functions find the context from the handle if they can.
      destroy(handle);
    }
  }

  template <typename Handle>
  std::shared_ptr<Handle> own(Handle* handle, Status (*destroy)(Handle*)) const {
    return {handle, [context = *this, destroy](Handle* owned) { context.dispose(owned, destroy); }};
  }

 private:
  int gpu_;
  std::shared_ptr<OpaqueContext> context_;
};

}  // namespace pipec::rt::cuda
