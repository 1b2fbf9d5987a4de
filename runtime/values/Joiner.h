// Putting the chunks of a value together.
#pragma once

#include <cstdlib>

#include "runtime/values/Value.h"

namespace pipec::rt {

/// Each array of the result is those of the chunks, end to end, in dense columns. A value that has scalars outside
/// its arrays comes in one chunk.
class Joiner {
 public:
  explicit Joiner(const Type& type) { addParts(type, false); }

  /// Its offsets must start at 0. `share` estimates what part of the result has come with it, to set room aside.
  void add(const HostValue& chunk, double share = 1);
  HostValue take() &&;

 private:
  enum class Role : uint8_t { Other, Offsets, Width };

  /// A column grows by `realloc`, which moves a large block's pages and so never holds its items twice.
  struct Part {
    Leaf leaf;
    Role role;
    int64_t count = 0;  ///< Of a column's items, or else the word itself.
    size_t room = 0;
    std::unique_ptr<std::byte, void (*)(void*)> data{nullptr, std::free};

    void append(const HostColumn& items, double share = 1);
    bool tryToHold(size_t bytes);
  };

  void addParts(const Type& type, bool inArray);

  std::vector<Part> parts_;
};

}  // namespace pipec::rt
