// Device memory that is used again once it is free, because allocating on a GPU takes longer than most kernels.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/machine/Device.h"

namespace pipec::rt {

/// The start of a block of device memory, which is given back when the last copy goes.
using Block = std::shared_ptr<const Address>;

/// A block straight from the device, of at least `kMinColumnBytes`. Throws `Error::Kind::Memory`.
Block allocateBlock(Device& device, size_t bytes);

/// Keeps a pool from handing out a block again, because work that is not in the device's order may still use it.
/// Unless something else holds the block, frees its memory now, which spares a later run the wait.
void retire(const std::shared_ptr<const void>& block);

/// A block may be handed out again while the device still works on it: work happens in order, so its next user waits.
/// The pool keeps a copy of each block, and one with no other is idle. So any thread may let go of a block, even after
/// the pool has gone, and neither that nor reuse touches the host's heap.
class MemoryPool {
 public:
  explicit MemoryPool(Device& device) : device_(device) {}
  MemoryPool(const MemoryPool&) = delete;

  /// Like `allocateBlock`.
  Block take(size_t bytes);

  /// Gives memory in the device's order, as this pool does. Its blocks cannot be retired or recorded.
  using Substitute = std::function<Block(size_t bytes)>;
  /// From now on keeps nothing, and leaves every request to another pool.
  void deferTo(Substitute substitute) { substitute_ = std::move(substitute); }
  bool defers() const { return substitute_ != nullptr; }

  /// Recorded work may run at any later time, so the blocks that it could use are never freed or lent again.
  void beginRecording() { recording_ = true; }
  void endRecording();

 private:
  struct Entry {
    Block block;
    size_t bytes;

    bool isIdle() const { return block.use_count() == 1; }
  };

  Block takeIdle(size_t bytes);
  Block takeNew(size_t bytes);
  void trimIdleTo(size_t bytes);

  Device& device_;
  Substitute substitute_;
  std::vector<Entry> entries_;  ///< Oldest first.
  std::vector<Block> recorded_;
  size_t peakBytes_ = 0;
  bool recording_ = false;
};

}  // namespace pipec::rt
