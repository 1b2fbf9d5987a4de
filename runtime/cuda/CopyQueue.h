// Copies to a GPU that never pause: each thread fills one pinned buffer while the GPU takes its other.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/GpuContext.h"

namespace pipec::rt::cuda {

/// Its copies go to a stream of their own, so they overlap kernels.
class CopyQueue {
 public:
  using Fill = std::function<void(std::span<std::byte> piece)>;

  CopyQueue(GpuContext context, size_t lanes, size_t pieceBytes);
  /// The copies must end before their buffers go.
  ~CopyQueue() { context_.dispose(stream_.get(), driver().cuStreamSynchronize); }

  /// Returns once the copy is queued. Threads may send at the same time, each on a lane of its own.
  void send(size_t lane, Address to, size_t bytes, const Fill& fill);
  /// Gives a function that waits for all that has been sent so far.
  std::function<void()> mark() const;

 private:
  struct Slot {
    std::byte* buffer;
    std::shared_ptr<OpaqueEvent> emptied;
  };

  GpuContext context_;
  std::shared_ptr<std::byte> pinned_;
  std::shared_ptr<OpaqueStream> stream_;
  std::vector<std::array<Slot, 2>> lanes_;  ///< The slot that is filled next comes first.
};

}  // namespace pipec::rt::cuda
