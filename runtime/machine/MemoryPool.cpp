#include "runtime/machine/MemoryPool.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/values/Error.h"
#include "runtime/values/Value.h"

namespace pipec::rt {
namespace {

// Idle memory is held to the peak in use plus this, so that a loop over ever larger arrays does not hoard them all.
constexpr size_t kIdleAllowance = 16 << 20;

struct Allocation {
  Allocation(Device& device, size_t bytes) : address(device.allocate(bytes)), bytes(bytes), device(&device) {}
  Allocation(const Allocation&) = delete;
  ~Allocation() { free(); }

  void free() const {
    if (address != 0) device->release(std::exchange(address, 0), bytes);
  }

  static const Allocation& of(const void* block) { return *static_cast<const Allocation*>(block); }

  mutable Address address;
  size_t bytes;
  Device* device;
  mutable std::atomic<bool> retired = false;
  mutable std::atomic<bool> recorded = false;
};
static_assert(std::is_standard_layout_v<Allocation> && offsetof(Allocation, address) == 0, "a block points to both");

/// Null if the device has no room.
Block tryToAllocate(Device& device, size_t bytes) {
  const auto allocation = std::make_shared<Allocation>(device, bytes);
  return allocation->address == 0 ? nullptr : Block(allocation, &allocation->address);
}

}  // namespace

Block allocateBlock(Device& device, size_t bytes) {
  bytes = std::max(bytes, kMinColumnBytes);
  if (Block block = tryToAllocate(device, bytes)) return block;
  throw Error(Error::Kind::Memory, "out of memory: the " + std::string(device.kind()) + " device has no room for " +
                                       std::to_string(bytes) + " more bytes");
}

void retire(const std::shared_ptr<const void>& block) {
  const Allocation& allocation = Allocation::of(block.get());
  allocation.retired = true;
  // The two copies are the caller's and the pool's.
  if (block.use_count() <= 2 && !allocation.recorded) allocation.free();
}

Block MemoryPool::take(size_t bytes) {
  // The simulator finds faults by poisoning and guarding each block that it hands out, which reuse would defeat.
  if (device_.kind() == "sim") return allocateBlock(device_, bytes);
  bytes = std::max(bytes, kMinColumnBytes);
  if (substitute_) return substitute_(bytes);
  Block block = takeIdle(bytes);
  return block ? block : takeNew(bytes);
}

void MemoryPool::endRecording() {
  if (!recording_) return;
  for (const Entry& entry : entries_) {
    Allocation::of(entry.block.get()).recorded = true;
    recorded_.push_back(entry.block);
  }
  entries_.clear();
  recording_ = false;
}

Block MemoryPool::takeIdle(size_t bytes) {
  const auto waste = [&](const Entry& entry) {
    const bool serves = entry.bytes >= bytes && entry.isIdle() && !Allocation::of(entry.block.get()).retired;
    return serves ? entry.bytes - bytes : SIZE_MAX;
  };
  const auto best = std::ranges::min_element(entries_, {}, waste);
  if (best == entries_.end()) return nullptr;
  return waste(*best) <= bytes ? best->block : nullptr;
}

Block MemoryPool::takeNew(size_t bytes) {
  trimIdleTo(peakBytes_ + kIdleAllowance);
  Block block = tryToAllocate(device_, bytes);
  if (!block) {
    trimIdleTo(0);
    block = allocateBlock(device_, bytes);
  }
  entries_.push_back({block, bytes});
  size_t liveBytes = 0;
  for (const Entry& entry : entries_) liveBytes += entry.isIdle() ? 0 : entry.bytes;
  peakBytes_ = std::max(peakBytes_, liveBytes);
  return block;
}

void MemoryPool::trimIdleTo(size_t bytes) {
  if (recording_) return;
  std::erase_if(entries_,
                [](const Entry& entry) { return entry.isIdle() && Allocation::of(entry.block.get()).retired; });
  size_t idleBytes = 0;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->isIdle() && (idleBytes += entry->bytes) > bytes) entry->block.reset();
  }
  std::erase_if(entries_, [](const Entry& entry) { return !entry.block; });
}

}  // namespace pipec::rt
