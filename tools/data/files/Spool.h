// Holding data of any size until it can be used. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "tools/data/files/Disk.h"

namespace pipec::data {

/// Bytes in memory, or once they are too many for that, in a file with no name in the temporary folder.
class Spool {
 public:
  explicit Spool(size_t memoryBytes = size_t{1} << 20) : memoryBytes_(memoryBytes) {}

  void append(std::string_view bytes);
  size_t size() const { return size_; }

  /// Ends the appending, and may be called again.
  const FileBytes& contents();

 private:
  void spill();

  size_t memoryBytes_;
  size_t size_ = 0;
  host::Bytes held_;
  File file_;
  FileBytes contents_;
};

/// Takes some bytes off `rest`, writes what they become to `room`, and says how many it wrote.
using Conversion = std::function<size_t(std::string_view& rest, std::span<char> room)>;

/// Calls `conversion` until it has taken all of `file` and leaves room to spare. The result is spooled if it has more
/// than `memoryBytes`, or would take much of the free memory.
FileBytes convert(const FileBytes& file, std::string_view activity, size_t memoryBytes, const Conversion& conversion);

}  // namespace pipec::data
