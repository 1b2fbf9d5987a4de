// A GPU's primary context, which we share with whatever else in the process uses CUDA, and our own stream in it.
#pragma once

#include <memory>

#include "runtime/cuda/Driver.h"

namespace pipec::rt::cuda {

/// Makes a context the calling thread's until the end of the scope. If that fails, so does the next call that needs it.
class ContextScope {
 public:
  explicit ContextScope(Context context) : pushed_(driver().cuCtxPushCurrent(context) == Status::Success) {}
  ContextScope(const ContextScope&) = delete;
  ~ContextScope() {
    Context popped = nullptr;
    if (pushed_) driver().cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;
};

class Queue {
 public:
  explicit Queue(int ordinal);
  Queue(const Queue&) = delete;

  int device() const { return device_; }
  Stream stream() const { return stream_.get(); }
  int attribute(DeviceAttribute attribute) const;
  /// The compute capability: 90 is sm_90.
  int arch() const { return 10 * attribute(DeviceAttribute::ComputeMajor) + attribute(DeviceAttribute::ComputeMinor); }

  [[nodiscard]] ContextScope enter() const { return ContextScope(context_.get()); }

  /// Takes over a handle, which `destroy` frees once the stream's work is done. It must not outlive the queue.
  template <typename Handle>
  std::shared_ptr<Handle> own(Handle* handle, Status (*destroy)(Handle*)) const {
    return {handle, [this, destroy](Handle* owned) {
              ContextScope scope = enter();
              driver().cuStreamSynchronize(stream());
              destroy(owned);
            }};
  }

 private:
  int device_ = 0;
  std::shared_ptr<OpaqueContext> context_;
  std::shared_ptr<OpaqueStream> stream_;
};

}  // namespace pipec::rt::cuda
