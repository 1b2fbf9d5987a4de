#include "runtime/MemoryPool.h"

#include <algorithm>

#include "runtime/Error.h"
#include "runtime/Value.h"

namespace pipec::rt {
namespace {

// Idle memory is held to the peak in use plus this, so that a loop over ever larger arrays does not hoard them all.
constexpr size_t kIdleAllowance = 16 << 20;

[[noreturn]] void outOfMemory(const Device& device, size_t bytes) {
  throw Error(Error::Kind::Memory, "out of memory: the " + std::string(device.kind()) + " device has no room for " +
                                       std::to_string(bytes) + " more bytes");
}

}  // namespace

Block allocateBlock(Device& device, size_t bytes) {
  bytes = std::max(bytes, kMinColumnBytes);
  Address address = device.allocate(bytes);
  if (address == 0) outOfMemory(device, bytes);
  return {new Address(address), [&device, bytes](const Address* block) {
            device.release(*block, bytes);
            delete block;
          }};
}

MemoryPool::MemoryPool(Device& device) : device_(device) {}

MemoryPool::~MemoryPool() { trimIdleTo(0); }

Block MemoryPool::take(size_t bytes) {
  // The simulator finds faults by poisoning and guarding each block that it hands out, which reuse would defeat.
  if (device_.kind() == "sim") return allocateBlock(device_, bytes);

  bytes = std::max(bytes, kMinColumnBytes);
  Extent extent = takeIdle(bytes);
  if (extent.address == 0) extent = takeNew(bytes);
  liveBytes_ += extent.bytes;
  peakBytes_ = std::max(peakBytes_, liveBytes_);
  return {new Address(extent.address), [&device = device_, owner = weak_from_this(), extent](const Address* block) {
            if (const std::shared_ptr<MemoryPool> pool = owner.lock()) {
              pool->idle_.push_back(extent);
              pool->idleBytes_ += extent.bytes;
              pool->liveBytes_ -= extent.bytes;
            } else {
              device.release(extent.address, extent.bytes);
            }
            delete block;
          }};
}

MemoryPool::Extent MemoryPool::takeIdle(size_t bytes) {
  auto waste = [&](const Extent& extent) { return extent.bytes >= bytes ? extent.bytes - bytes : SIZE_MAX; };
  auto best = std::ranges::min_element(idle_, {}, waste);
  if (best == idle_.end() || waste(*best) > bytes) return {};
  Extent extent = *best;
  idle_.erase(best);
  idleBytes_ -= extent.bytes;
  return extent;
}

MemoryPool::Extent MemoryPool::takeNew(size_t bytes) {
  trimIdleTo(peakBytes_ + kIdleAllowance);
  // Giving a block back happens in destructors, so it must never need to grow the list.
  if (idle_.capacity() <= blocks_) idle_.reserve(2 * blocks_ + 1);
  Address address = device_.allocate(bytes);
  if (address == 0) {
    trimIdleTo(0);
    address = device_.allocate(bytes);
  }
  if (address == 0) outOfMemory(device_, bytes);
  ++blocks_;
  return {address, bytes};
}

void MemoryPool::trimIdleTo(size_t bytes) {
  auto kept = idle_.begin();
  for (; idleBytes_ > bytes; ++kept) {
    device_.release(kept->address, kept->bytes);
    idleBytes_ -= kept->bytes;
    --blocks_;
  }
  idle_.erase(idle_.begin(), kept);
}

}  // namespace pipec::rt
