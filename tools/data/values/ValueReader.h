// An input whose items may not have been read yet. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "compiler/driver/run/Ports.h"
#include "tools/data/files/Disk.h"

namespace pipec::data {

using driver::Survey;

/// Some of an array's items, as an array.
struct Piece {
  rt::HostValue items;
  double share;  ///< Of the array that ends with them, above 0 and up to 1. It may be an estimate.
};

/// Gives the next piece on each call, and nothing after the last.
using Pieces = std::function<std::optional<Piece>()>;

/// A value is read whole, or if it is an array, a chunk at a time in bounded memory.
class ValueReader : public driver::ChunkReader {
 public:
  explicit ValueReader(FileBytes file) : file_(std::move(file)) {}

  /// What the items are read from, unless they have been read already.
  const FileBytes& file() const { return file_; }
  virtual rt::HostValue whole() = 0;
  /// In place of `take`, and with no cutting or joining where the items are read in pieces anyway.
  virtual std::optional<Piece> nextPiece();

  /// As `codedLeaves` and `readCoded` of a `driver::InputSource`.
  struct Coding {
    std::vector<size_t> leaves;
    std::function<std::vector<rt::HostValue>()> read;
  } coding;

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
