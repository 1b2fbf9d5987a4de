// Takes chunks to the GPU while it computes others.
#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "compiler/driver/run/Split.h"
#include "runtime/cuda/CopyQueue.h"
#include "runtime/cuda/CudaGpu.h"
#include "runtime/host/ThreadPool.h"
#include "runtime/machine/MemoryPool.h"

namespace pipec::driver {

struct Upload {
  std::vector<rt::DeviceValue> values;  ///< They must not outlive the uploader, or go while a kernel may read them.
  std::function<void()> wait;           ///< Returns once they are on the GPU, or throws why they are not.
};

/// Several threads read the pieces of each column straight into pinned buffers. It has a stream and a pool of its own,
/// so the thread that uses it need not be the one that computes.
class Uploader {
 public:
  explicit Uploader(rt::cuda::CudaGpu& gpu);

  /// `chunks` has a value for each of the inputs.
  Upload start(std::span<const LargeInput> inputs, std::span<const rt::HostValue> chunks);

 private:
  struct Piece;

  void send(const Piece& piece);

  size_t lanes_;
  std::atomic<size_t> lanesTaken_ = 0;
  rt::MemoryPool pool_;
  rt::cuda::CopyQueue queue_;
  host::ThreadPool workers_;  ///< Last, so that they end first.
};

}  // namespace pipec::driver
