#include "runtime/host/Buffers.h"

#include <sys/mman.h>

#include <new>

#include "runtime/host/Resources.h"

namespace pipec::host {

void* allocateClaimed(size_t bytes) {
  if (!claimMemory(bytes)) throw std::bad_alloc();
  void* block = operator new(bytes, std::nothrow);
  if (!block) {
    returnMemory(bytes);
    throw std::bad_alloc();
  }
  // Faults on small pages would take much of the time to fill it.
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  if (void* start = block; std::align(kHugePageBytes, kHugePageBytes, start, bytes))
    madvise(start, bytes, MADV_HUGEPAGE);
  return block;
}

void freeClaimed(void* block, size_t bytes) noexcept {
  returnMemory(bytes);
  operator delete(block);
}

std::shared_ptr<std::byte[]> allocateBytes(size_t bytes) {
  return {static_cast<std::byte*>(allocateClaimed(bytes)), [bytes](std::byte* block) { freeClaimed(block, bytes); }};
}

}  // namespace pipec::host
