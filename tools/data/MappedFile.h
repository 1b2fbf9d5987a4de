// A file in the address space, of which only the pages in use need be in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace pipec::data {

/// Any thread may use it at any time.
class MappedFile {
 public:
  /// Null if the system refuses. The caller's descriptor need not stay open.
  static std::shared_ptr<const MappedFile> of(int descriptor, size_t size);
  MappedFile(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }
  bool holds(const std::byte* address) const { return offsetOf(address) < size_; }

  /// Takes all its pages out of this process's resident memory. Each comes back if it is touched again.
  void forget() const;
  /// Brings a part from the disk, unless it seems to be cached.
  void fetch(std::span<const std::byte> part) const;
  /// Copies from a place in the mapping without touching it, which costs no page faults. Throws `rt::Error`.
  void read(std::span<std::byte> to, const std::byte* from) const;

 private:
  MappedFile(int descriptor, void* start, size_t size) : descriptor_(descriptor), start_(start), size_(size) {}

  size_t offsetOf(const std::byte* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_);
  }

  int descriptor_;
  void* start_;
  size_t size_;
};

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
