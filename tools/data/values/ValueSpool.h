#pragma once

#include <vector>

#include "tools/data/files/Spool.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {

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
