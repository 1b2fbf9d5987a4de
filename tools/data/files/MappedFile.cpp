#include "tools/data/files/MappedFile.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <new>
#include <set>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {
namespace {

constexpr std::string_view kChanged = "the file was changed while it was being read";

/// The signal's handler may take this lock, because a thread that holds it touches no file's pages.
std::mutex registryMutex;
std::set<const MappedFile*> registry;
int lostPageStatus = 0;

}  // namespace

std::shared_ptr<const MappedFile> MappedFile::of(int descriptor, std::string name) {
  struct stat status{};
  const int own = fstat(descriptor, &status) == 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
  if (own < 0) return nullptr;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, own, 0);
  if (start != MAP_FAILED)
    return std::shared_ptr<const MappedFile>(new MappedFile(own, start, status, std::move(name)));
  close(own);
  return nullptr;
}

MappedFile::MappedFile(int descriptor, void* start, const struct stat& status, std::string name)
    : descriptor_(descriptor), start_(start), size_(status.st_size), modified_(status.st_mtim), name_(std::move(name)) {
  const std::lock_guard lock(registryMutex);
  registry.insert(this);
}

MappedFile::~MappedFile() {
  const std::lock_guard lock(registryMutex);
  registry.erase(this);
  munmap(start_, size_);
  close(descriptor_);
}

void MappedFile::exitOnLostPage(int status) {
  lostPageStatus = status;
  struct sigaction action{};
  action.sa_sigaction = onBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

void MappedFile::onBusError(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code == BUS_ADRERR) {
    const std::lock_guard lock(registryMutex);
    for (const MappedFile* file : registry) {
      if (!file->holds(static_cast<const std::byte*>(info->si_addr))) continue;
      const std::string_view message[] = {isatty(STDERR_FILENO) ? Progress::kEraseLine : "",
                                          "pipec: error: ",
                                          file->name_,
                                          ": ",
                                          kChanged,
                                          ", or its disk failed\n"};
      for (const std::string_view part : message) write(STDERR_FILENO, part.data(), part.size());
      _exit(lostPageStatus);
    }
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void MappedFile::requireUnchanged() const {
  struct stat now{};
  const bool same = fstat(descriptor_, &now) == 0 && static_cast<size_t>(now.st_size) == size_ &&
                    now.st_mtim.tv_sec == modified_.tv_sec && now.st_mtim.tv_nsec == modified_.tv_nsec;
  if (!same) refuse("{}", kChanged);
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
    if (got == 0) refuse("{}", kChanged);
    if (got < 0 && errno != EINTR) refuse("cannot read it: {}", std::strerror(errno));
    if (got > 0) done += got;
  }
}

}  // namespace pipec::data
