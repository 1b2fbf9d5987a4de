// Reads the large inputs' chunks ahead of their use.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "compiler/driver/run/Split.h"
#include "runtime/cuda/CudaGpu.h"
#include "runtime/machine/MemoryPool.h"

namespace pipec::driver {

struct Upload {
  std::vector<rt::DeviceValue> values;  ///< They must not go while a kernel may read them.
  std::function<void()> wait;           ///< Returns once they are on the GPU, or throws why they are not.
};

/// The same positions of each large input. One that has ended has no items.
struct Chunk {
  int64_t length = 0;
  std::vector<rt::HostValue> values;
  std::optional<Upload> upload;  ///< If they are on their way to a GPU.
  double share = 0;              ///< How much of the largest input has been read, from 0 to 1.
};

/// It must outlive its chunks.
class Feeder {
 public:
  /// Both must outlive it.
  Feeder(const Split& split, rt::Device& device);

  /// After the last it gives empty ones. The one before should have gone by now, to make room.
  Chunk next();

 private:
  /// Takes chunks to a GPU while it computes others: several threads read each column straight into pinned buffers.
  /// It has a pool of its own, so the thread that uses it need not be the one that computes.
  struct Link {
    explicit Link(rt::cuda::CudaGpu& gpu);

    rt::MemoryPool pool;
    rt::cuda::Staging staging;
    host::ThreadPool workers = staging.makeWorkers();
  };

  Chunk read();
  Upload startUpload(Link& link, std::span<const rt::HostValue> values) const;

  const Split& split_;
  std::optional<Link> link_;
  std::deque<std::future<Chunk>> ahead_;
  host::ThreadPool reader_{2};  ///< With one worker. Last, so that it ends first.
};

}  // namespace pipec::driver
