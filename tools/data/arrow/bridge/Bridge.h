// The door to Apache Arrow's C++ library. That is in a module of its own, which is loaded only for a file that needs
// it.
//
// The two sides have different copies of the C++ library, so only Arrow's C interface and plain types cross, and no
// exception does.
#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <cstdio>
#include <span>
#include <string_view>

#include "tools/data/arrow/bridge/Container.h"

namespace pipec::data::bridge {

/// Null for success, or else a message that lasts until the thread's next call.
using Failure = const char*;

/// A table in parts, such as row groups, that different threads may read at once.
class Source {
 public:
  virtual ~Source() = default;

  virtual Failure describe(ArrowSchema& schema) const = 0;
  virtual int parts() const = 0;
  virtual int64_t rows(int part) const = 0;
  /// `columns` ascend. The stream gives sound arrays of bounded length, and must not outlive the source.
  virtual Failure read(int part, std::span<const int> columns, ArrowArrayStream& stream) const = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  /// Has no more use for the batch's buffers once it returns.
  virtual Failure write(ArrowArray& batch) = 0;
  virtual Failure finish() = 0;
};

/// The caller deletes what these make.
class Library {
 public:
  virtual ~Library() = default;

  /// The bytes must outlive the source.
  virtual Failure open(Container container, std::string_view bytes, Source*& source) const = 0;
  /// A failure to write is left for the file's owner to find.
  virtual Failure create(Container container, ArrowSchema& schema, std::FILE* file, Sink*& sink) const = 0;
};

}  // namespace pipec::data::bridge

/// All that the module exports.
extern "C" [[gnu::visibility("default")]] const pipec::data::bridge::Library* pipec_arrow_library();
