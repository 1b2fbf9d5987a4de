#pragma once

#include "runtime/values/Value.h"

namespace pipec::data {

/// Writes an array as its chunks arrive, with the bytes that it would give the whole.
class ChunkWriter {
 public:
  ChunkWriter() = default;
  ChunkWriter(const ChunkWriter&) = delete;
  virtual ~ChunkWriter() = default;

  virtual void add(const rt::HostValue& chunk) = 0;
  virtual void finish() {}
};

}  // namespace pipec::data
