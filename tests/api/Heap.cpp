#include "tests/api/Heap.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>

namespace {

thread_local int64_t allocations = 0;
thread_local int untilFailure = 0;

std::atomic<bool> watching = false;
std::mutex mutex;
/// Of a fixed size, since it cannot allocate.
std::array<void*, 1 << 14> live;
size_t liveCount = 0;

void* allocate(size_t bytes, size_t alignment) {
  ++allocations;
  void* block = nullptr;
  if ((untilFailure > 0 && --untilFailure == 0) || posix_memalign(&block, alignment, bytes) != 0)
    throw std::bad_alloc();
  if (watching) {
    const std::lock_guard lock(mutex);
    live.at(liveCount++) = block;
  }
  return block;
}

void release(void* block) {
  if (watching) {
    const std::lock_guard lock(mutex);
    liveCount = std::remove(live.begin(), live.begin() + liveCount, block) - live.begin();
  }
  std::free(block);
}

}  // namespace

void* operator new(size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, std::max(static_cast<size_t>(alignment), alignof(std::max_align_t)));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { release(block); }

namespace pipec::test {

int64_t heapAllocations() { return allocations; }

int& allocationsUntilFailure() { return untilFailure; }

LeakWatch::LeakWatch() {
  const std::lock_guard lock(mutex);
  liveCount = 0;
  watching = true;
}

LeakWatch::~LeakWatch() { watching = false; }

size_t LeakWatch::liveBlocks() {
  const std::lock_guard lock(mutex);
  return liveCount;
}

}  // namespace pipec::test
