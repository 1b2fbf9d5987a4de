// Device memory that is used again once it is free, because allocating on a GPU takes longer than most kernels.
#pragma once

#include <memory>
#include <vector>

#include "runtime/Device.h"

namespace pipec::rt {

/// The start of a block of device memory, which is given back when the last copy goes.
using Block = std::shared_ptr<const Address>;

/// A block straight from the device, of at least `kMinColumnBytes`. Throws `Error::Kind::Memory`.
Block allocateBlock(Device& device, size_t bytes);

/// A block may be handed out again while the device still works on it: work happens in order, so its next user waits.
/// A block may outlive its pool, and must not keep the idle ones with it, so a pool is made with `std::make_shared`.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  explicit MemoryPool(Device& device);
  MemoryPool(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Like `allocateBlock`.
  Block take(size_t bytes);

 private:
  struct Extent {
    Address address;
    size_t bytes;
  };

  Extent takeIdle(size_t bytes);
  Extent takeNew(size_t bytes);
  void trimIdleTo(size_t bytes);

  Device& device_;
  std::vector<Extent> idle_;  ///< Oldest first.
  size_t blocks_ = 0;
  size_t idleBytes_ = 0;
  size_t liveBytes_ = 0;
  size_t peakBytes_ = 0;
};

}  // namespace pipec::rt
