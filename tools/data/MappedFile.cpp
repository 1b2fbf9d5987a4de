#include "tools/data/MappedFile.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "tools/data/Refusal.h"

namespace pipec::data {

std::shared_ptr<const MappedFile> MappedFile::of(int descriptor, size_t size) {
  const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (own < 0) return nullptr;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, own, 0);
  if (start != MAP_FAILED) return std::shared_ptr<const MappedFile>(new MappedFile(own, start, size));
  close(own);
  return nullptr;
}

MappedFile::~MappedFile() {
  munmap(start_, size_);
  close(descriptor_);
}

void MappedFile::forget() const {
  // `MADV_DONTNEED` would keep the page tables, and take longer each time to walk them. Linux swaps the mappings in one
  // step, so other threads may go on reading.
  if (mmap(start_, size_, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor_, 0) == MAP_FAILED) throw std::bad_alloc();
}

void MappedFile::fetch(std::span<const std::byte> part) const {
  if (part.empty()) return;
  const auto pageBytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const auto pageOf = [&](const std::byte& byte) {
    return static_cast<char*>(start_) + offsetOf(&byte) / pageBytes * pageBytes;
  };
  char* first = pageOf(part.front());
  char* last = pageOf(part.back());
  unsigned char cached = 0;
  if (mincore(last, 1, &cached) == 0 && (cached & 1) != 0) return;
  madvise(first, last - first + 1, MADV_POPULATE_READ);
}

void MappedFile::read(std::span<std::byte> to, const std::byte* from) const {
  for (size_t done = 0; done < to.size();) {
    const ssize_t got = pread(descriptor_, &to[done], to.size() - done, static_cast<off_t>(offsetOf(from) + done));
    if (got == 0) refuse("the file was cut short while it was being read");
    if (got < 0 && errno != EINTR) refuse("cannot read it: {}", std::strerror(errno));
    if (got > 0) done += got;
  }
}

}  // namespace pipec::data
