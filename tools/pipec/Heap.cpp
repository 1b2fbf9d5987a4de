// Data files, their parsers and the copies of results all allocate by `new`. With these in place of the usual ones, a
// request for more than the machine has is an exception, and not the end of the process once the memory is touched.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "compiler/host/Resources.h"

void* operator new(size_t bytes) {
  void* block = std::malloc(bytes);
  if (block && pipec::host::claimMemory(malloc_usable_size(block))) return block;
  std::free(block);
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  pipec::host::returnMemory(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }
