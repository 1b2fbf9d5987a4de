// The device memory of a run: its frame, and the columns that its buffers name.
#pragma once

#include <vector>

#include "runtime/machine/MemoryPool.h"
#include "runtime/machine/PeakMeter.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Error.h"
#include "runtime/values/Value.h"

namespace pipec::rt {

/// Puts columns in memory that is not the workspace's own.
class Placer {
 public:
  /// Room, 16-byte aligned, for a new column that `buffer` is to name, or 0 to leave it to the pool.
  virtual Address place(Buffer buffer, size_t bytes) = 0;
  /// Work already asked for may still use the room.
  virtual void vacate(Address address, size_t bytes) noexcept = 0;
  /// As the instruction `Destination`, for that leaf among those of all the outputs.
  virtual Address claimDestination(uint32_t /*leaf*/) { return 0; }

 protected:
  ~Placer() = default;
};

struct ArrayTooLarge : Error {
  explicit ArrayTooLarge(size_t needed)
      : Error(Kind::Memory, "out of memory: an array is over the cap"), bytes(needed) {}
  size_t bytes;
};

/// After the plan's own slots, a frame has one for each leaf of an output if a resident kernel may be alone in knowing
/// it.
uint32_t slotsWithOutputs(const Plan& plan, uint32_t outputLeaves);

/// Serves one run after another, and allocates nothing once it has seen a run of the same sizes. After the plan's
/// buffers it has one for each leaf of each output, and a spare.
class Workspace {
 public:
  /// The frame starts as zero, and lasts from run to run.
  Workspace(Device& device, const Plan& plan, uint32_t outputLeaves, Placer* placer);
  Workspace(const Workspace&) = delete;

  /// Starts a run, with every buffer empty. The memory of a `recorded` one is kept for it for good.
  void begin(bool recorded);
  /// Lets go of all that the run holds.
  void end();

  MemoryPool& pool() { return pool_; }
  Address frame() const;
  Buffer outputBuffer(uint32_t leaf) const { return {firstOutput_ + leaf}; }
  Buffer spareBuffer() const { return {static_cast<uint32_t>(buffers_.size() - 1)}; }
  /// Even with no items it has an address, where there are zeros to read.
  const DeviceColumn& column(Buffer buffer) const;
  /// Whether the column has no items of another size.
  bool holds(Buffer buffer, uint32_t itemBytes) const;

  /// Names a column that the run must not change.
  void borrow(Buffer buffer, DeviceColumn column, uint32_t itemBytes);
  void allocate(Buffer buffer, int64_t count, uint32_t itemBytes, bool zeroed);
  void free(Buffer buffer) { assign(buffer, nullptr); }
  void share(Buffer result, Buffer source) { assign(result, buffers_[source.id]); }
  void detach(Buffer buffer);
  /// Copies the column unless it is dense and 16-byte aligned.
  void pack(Buffer buffer);
  /// Like `detach`, but also copies a column that the placer holds, so that it can outlive the run.
  void own(Buffer buffer);

  /// Copies the column if it is borrowed.
  void unborrow(Buffer buffer);
  /// Copies the strided columns that the plan's buffers name.
  void pack();
  Address emptyAddress() const { return empty_.address; }
  /// Of those that the plan's buffers name, as often as they do.
  int64_t columnsInPool() const;
  /// The `ResidentWords` of the plan's buffers.
  void describe(std::span<Word> words) const;
  /// Makes the buffers what a resident kernel has made of those words. Its own columns are copied.
  void adopt(std::span<const Word> words);

  /// Not counting the columns that output buffers name now.
  size_t peakTemporaryBytes();

  /// A larger column from the pool throws `ArrayTooLarge`.
  size_t cap = SIZE_MAX;

 private:
  enum class Origin : uint8_t { Borrowed, Pool, Placer };

  struct Storage {
    DeviceColumn column;
    uint32_t itemBytes = 0;
    Origin origin = Origin::Borrowed;
    uint32_t names = 0;

    size_t bytes() const { return column.count * itemBytes; }
  };

  void store(Buffer buffer, DeviceColumn column, uint32_t itemBytes, Origin origin);
  void assign(Buffer buffer, Storage* storage);
  void release(Storage* storage);
  void duplicate(Buffer buffer);
  /// With no address if the column needs a memset of its own.
  DeviceColumn takeZeroed(int64_t count, uint32_t itemBytes);

  Device& device_;
  Placer* placer_;
  uint32_t firstOutput_;
  size_t frameBytes_;
  MemoryPool pool_;
  DeviceColumn empty_;  ///< Its block holds the frame too.

  /// As much room for small zeroed columns as the last run wanted, so that one memset clears them all.
  Block zeroed_;
  size_t zeroedBytes_ = 0;
  size_t zeroedWanted_ = 0;

  std::vector<Storage*> buffers_;
  std::vector<Storage> storages_;
  std::vector<Storage*> unused_;
  std::vector<Storage*> described_;  ///< While a description is adopted.
  PeakMeter meter_;
  std::vector<Address> outputs_;
};

}  // namespace pipec::rt
