// The device memory of a run: its frame, and the columns that its buffers name.
#pragma once

#include <memory>
#include <vector>

#include "runtime/MemoryPool.h"
#include "runtime/PeakMeter.h"
#include "runtime/Plan.h"
#include "runtime/Value.h"

namespace pipec::rt {

/// Serves one run after another, and allocates nothing once it has seen a run of the same sizes.
class Workspace {
 public:
  Workspace(Device& device, const Plan& plan);
  Workspace(const Workspace&) = delete;

  /// Starts a run, with a zeroed frame and every buffer empty.
  void begin();
  /// Lets go of all that the run holds.
  void end();

  Address frame() const { return *zeroed_; }
  /// Has a readable address even if it has no items.
  const DeviceColumn& column(Buffer buffer) const;

  void bindInput(Buffer buffer, DeviceColumn column, uint32_t itemBytes);
  void allocate(Buffer buffer, int64_t count, uint32_t itemBytes, bool zeroed);
  void free(Buffer buffer) { buffers_[buffer.id].reset(); }
  void share(Buffer result, Buffer source) { buffers_[result.id] = buffers_[source.id]; }
  void detach(Buffer buffer);
  /// Holds the column, as it is now, until the run ends, and stops counting it as a temporary.
  void keepAsOutput(Buffer buffer) { outputs_.push_back(buffers_[buffer.id]); }

  size_t peakTemporaryBytes() const;

 private:
  struct Storage;

  std::shared_ptr<Storage> makeStorage(int64_t count, uint32_t itemBytes, bool zeroed);
  Block takeZeroed(size_t bytes);

  Device& device_;
  size_t frameBytes_;
  std::shared_ptr<MemoryPool> pool_;
  DeviceColumn empty_;
  PeakMeter meter_;

  /// The frame, then as much room for small zeroed columns as the last run wanted, so that one memset clears them all.
  Block zeroed_;
  size_t zeroedBytes_ = 0;
  size_t zeroedWanted_ = 0;

  std::vector<std::shared_ptr<Storage>> buffers_;
  std::vector<std::shared_ptr<Storage>> outputs_;
};

}  // namespace pipec::rt
