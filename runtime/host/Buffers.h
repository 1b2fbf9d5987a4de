// Host memory for data, whose size is the user's to choose.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace pipec::host {

/// Like `operator new`, but also throws `std::bad_alloc` if the system could not back the block once it is touched.
void* allocateClaimed(size_t bytes);
void freeClaimed(void* block, size_t bytes) noexcept;

template <typename Item>
struct Claiming {
  using value_type = Item;

  Claiming() = default;
  template <typename Other>
  explicit(false) Claiming(const Claiming<Other>& /*other*/) {}

  Item* allocate(size_t count) { return static_cast<Item*>(allocateClaimed(count * sizeof(Item))); }
  void deallocate(Item* items, size_t count) noexcept { freeClaimed(items, count * sizeof(Item)); }
  bool operator==(const Claiming&) const = default;
};

template <typename Item>
using Buffer = std::vector<Item, Claiming<Item>>;
using Bytes = std::basic_string<char, std::char_traits<char>, Claiming<char>>;

/// They are not initialised.
std::shared_ptr<std::byte[]> allocateBytes(size_t bytes);

}  // namespace pipec::host
