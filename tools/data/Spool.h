// Holding data of any size until it can be used. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/data/Disk.h"
#include "tools/data/TypedValue.h"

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
  std::string held_;
  File file_;
  FileBytes contents_;
};

/// The chunks of a value, to be gone through later.
class ValueSpool {
 public:
  explicit ValueSpool(const rt::Type& type) : leaves_(leavesOf(type)) {}

  void add(const rt::HostValue& chunk);
  void replay(const ChunkVisitor& visit);

 private:
  std::vector<rt::Leaf> leaves_;
  int64_t chunks_ = 0;
  Spool spool_;
};

}  // namespace pipec::data
