// Large copies between the host and a GPU. The driver would move ordinary memory through pinned memory on one thread,
// at a fraction of the link's speed. Here each of several threads fills one pinned buffer while the GPU takes its
// other.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/GpuContext.h"
#include "runtime/host/ThreadPool.h"

namespace pipec::rt::cuda {

/// Its copies go to a stream of their own, so they wait for no other work, and overlap kernels.
class Staging {
 public:
  struct Upload {
    Address to;
    size_t bytes;
    std::function<void(std::span<std::byte> piece, size_t offset)> fill;
  };

  /// How many lanes a copy of this memory is worth, or 0 if it is faster without. Needs a current context.
  static size_t lanesFor(std::span<const std::byte> host);

  /// It may have fewer lanes than are wanted.
  Staging(GpuContext context, size_t lanes);
  /// The copies must end before their buffers go.
  ~Staging() { context_.dispose(stream_.get(), driver().cuStreamSynchronize); }

  size_t lanes() const { return lanes_.size(); }
  /// A worker for each lane. They mostly wait for the GPU, so they are not those that run kernels. They must end before
  /// this does, and before any more are made.
  host::ThreadPool makeWorkers() const { return host::ThreadPool(lanes() + 1); }

  /// Gives a function that returns once they are on the GPU, or throws why they are not.
  std::function<void()> start(host::ThreadPool& workers, std::vector<Upload> uploads);

  /// These make workers of their own, and are complete when they return.
  void upload(Address to, std::span<const std::byte> from);
  void download(std::span<std::byte> to, Address from);

 private:
  struct Lane {
    std::byte* buffer;  ///< Of two pieces.
    std::array<std::shared_ptr<OpaqueEvent>, 2> copied;
    size_t next = 0;  ///< The piece to fill.
  };

  Lane& ownLane();
  void send(const Upload& upload, size_t offset, size_t bytes);
  void receive(std::span<std::byte> to, Address from);

  GpuContext context_;
  std::shared_ptr<std::byte> pinned_;
  std::shared_ptr<OpaqueStream> stream_;
  std::vector<Lane> lanes_;
  std::atomic<size_t> lanesTaken_ = 0;
};

}  // namespace pipec::rt::cuda
