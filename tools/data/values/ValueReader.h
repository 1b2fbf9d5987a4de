// An input whose items may not have been read yet. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <functional>
#include <memory>

#include "tools/data/files/Disk.h"

namespace pipec::data {

/// What can be said of an array at little cost.
struct Survey {
  int64_t items = 0;     ///< For a table, an estimate from its first rows.
  rt::HostValue sample;  ///< The first few items. Only the counts of its columns are meaningful.
  bool inPlace = false;  ///< Whether its items can be used where they lie in a mapped file.
};

/// A value is read whole, or if it is an array, a chunk at a time in bounded memory.
class ValueReader {
 public:
  explicit ValueReader(FileBytes file) : file_(std::move(file)) {}
  ValueReader(const ValueReader&) = delete;
  virtual ~ValueReader() = default;

  /// What the items are read from, unless they have been read already.
  const FileBytes& file() const { return file_; }
  virtual rt::HostValue whole() = 0;

  virtual Survey survey() const = 0;
  /// The exact number of items, which may take a pass over the file.
  virtual int64_t count() = 0;
  /// How many items can be taken next, up to `items`. Stops early once they pass about `bytes`, but not before the
  /// first, so that 0 means the end.
  virtual int64_t ready(int64_t items, size_t bytes) = 0;
  /// No more than are ready.
  virtual rt::HostValue take(int64_t items) = 0;
  /// How much of the array has been read, from 0 to 1.
  virtual double share() const = 0;

 private:
  FileBytes file_;
};

/// Gives items `begin` to `end` of an array.
using Slicer = std::function<rt::HostValue(int64_t begin, int64_t end)>;

/// For a file of `length` items that all take the same room.
std::unique_ptr<ValueReader> readBySlices(FileBytes file, int64_t length, Slicer slicer);

/// For a value that is in memory. The type must outlive the reader.
std::unique_ptr<ValueReader> readFromMemory(const rt::Type& type, rt::HostValue value);

}  // namespace pipec::data
