// Memory that comes straight from the operating system.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace pipec::host {

/// Whole pages, between two ranges that fault when touched. A large mapping asks for huge pages.
class Mapping {
 public:
  Mapping() = default;
  /// Throws `std::bad_alloc` if the system refuses.
  explicit Mapping(size_t bytes);

  std::span<std::byte> bytes() const { return usable_; }
  /// Where `size` bytes start if they end as near the upper guard as 16-byte alignment allows.
  std::byte* tail(size_t size) const;

 private:
  struct Unmap {
    size_t size;
    void operator()(std::byte* start) const;
  };

  std::unique_ptr<std::byte, Unmap> reserved_;
  std::span<std::byte> usable_;
};

}  // namespace pipec::host
