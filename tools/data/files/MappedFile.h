// A file in the address space, of which only the pages in use need be in memory.
#pragma once

#include <sys/stat.h>

#include <csignal>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace pipec::data {

/// Any thread may use it at any time. Its bytes follow the file's, so whatever was made from them is right only if
/// `requireUnchanged` passes afterwards.
class MappedFile {
 public:
  /// Null if the system refuses. The caller's descriptor need not stay open, and `name` is for messages.
  static std::shared_ptr<const MappedFile> of(int descriptor, std::string name);
  /// From now on, touching a page that a file has lost ends the process with a message and `status`, and not by SIGBUS.
  /// No exception could leave the kernel that touched it.
  static void exitOnLostPage(int status);

  MappedFile(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }
  bool holds(const std::byte* address) const { return offsetOf(address) < size_; }

  /// Throws `rt::Error` if the file has been written to since it was mapped. Giving its name to another changes
  /// nothing.
  void requireUnchanged() const;

  /// Takes all its pages out of this process's resident memory. Each comes back if it is touched again.
  void forget() const;
  /// Brings a part from the disk, unless it seems to be cached.
  void fetch(std::span<const std::byte> part) const;
  /// Copies from a place in the mapping without touching it, which costs no page faults. Throws `rt::Error`.
  void read(std::span<std::byte> to, const std::byte* from) const;

 private:
  MappedFile(int descriptor, void* start, const struct stat& status, std::string name);

  static void onBusError(int signal, siginfo_t* info, void* context);

  size_t offsetOf(const std::byte* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_);
  }

  int descriptor_;
  void* start_;
  size_t size_;
  timespec modified_;
  std::string name_;
};

/// Runs `action`, which reads `file` if that is not null. A change to the file is the likely cause of any failure, and
/// so is reported in its place.
template <typename Action>
auto whileUnchanged(const MappedFile* file, Action action) {
  if (!file) return action();
  try {
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
      file->requireUnchanged();
    } else {
      auto result = action();
      file->requireUnchanged();
      return result;
    }
  } catch (...) {
    file->requireUnchanged();
    throw;
  }
}

/// Keeps a pass over a file from leaving all of it in memory.
class Sweep {
 public:
  static constexpr size_t kStepBytes = 4 << 20;

  /// Does nothing for a null `file`, which must otherwise outlive it.
  explicit Sweep(const MappedFile* file) : file_(file) {}

  /// Cheap enough to call for every row.
  void reach(size_t offset) {
    if (offset < next_ || !file_) return;
    file_->forget();
    next_ = offset + kStepBytes;
  }

 private:
  const MappedFile* file_;
  size_t next_ = kStepBytes;
};

}  // namespace pipec::data
