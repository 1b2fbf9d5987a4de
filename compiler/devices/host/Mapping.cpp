#include "compiler/devices/host/Mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <limits>
#include <new>

namespace pipec::host {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kVectorBytes = 16;

size_t roundUp(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace

Mapping::Mapping(size_t bytes) {
  if (bytes > std::numeric_limits<size_t>::max() / 2) throw std::bad_alloc();
  auto pageBytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  size_t size = roundUp(bytes, pageBytes);
  bool huge = size >= kHugePageBytes;
  size_t alignment = huge ? kHugePageBytes : pageBytes;

  size_t reservedBytes = size + 2 * kGuardBytes + alignment;
  void* start = mmap(nullptr, reservedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  reserved_ = {static_cast<std::byte*>(start), Unmap{reservedBytes}};

  auto address = reinterpret_cast<uintptr_t>(start);
  usable_ = {reserved_.get() + (roundUp(address + kGuardBytes, alignment) - address), size};
  if (mprotect(usable_.data(), size, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  // Only a hint, which a system without huge pages rejects.
  if (huge) madvise(usable_.data(), size, MADV_HUGEPAGE);
}

std::byte* Mapping::tail(size_t size) const { return usable_.last(roundUp(size, kVectorBytes)).data(); }

void Mapping::Unmap::operator()(std::byte* start) const { munmap(start, size); }

}  // namespace pipec::host
