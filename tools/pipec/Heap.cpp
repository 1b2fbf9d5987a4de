// Data files, their parsers and the copies of results all allocate by `new`. With these in place of the usual ones, a
// request for more than the machine has is an exception, and not the end of the process once the memory is touched.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "runtime/host/Resources.h"

namespace {

/// A `delete` that is not told the size asks `malloc`, so large blocks are counted by its figure. Asking is slow.
size_t sizeOf(void* block, size_t asked) {
  return asked < pipec::host::kLargeBytes / 2 ? asked : malloc_usable_size(block);
}

}  // namespace

void* operator new(size_t bytes) {
  void* block = std::malloc(bytes);
  if (block && pipec::host::claimMemory(sizeOf(block, bytes))) return block;
  std::free(block);
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  pipec::host::returnMemory(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, size_t bytes) noexcept {
  pipec::host::returnMemory(sizeOf(block, bytes));
  std::free(block);
}
