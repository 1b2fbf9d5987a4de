// Where a run's inputs come from and its outputs go. The command's files and a call's arrays both take these forms.
#pragma once

#include <functional>
#include <string>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"

namespace pipec::driver {

/// What can be said of an input before it is read.
struct Survey {
  int64_t items = 0;       ///< Of an array. It may be an estimate.
  rt::HostValue sample;    ///< An array's first items, or any other value whole. Only its words and counts are used.
  bool inPlace = false;    ///< Whether a CPU can use its items where they lie.
  size_t fileBytes = 0;    ///< Of what it is read from, with the columns that the script does not name.
  size_t mappedBytes = 0;  ///< As many of those as come into memory when it is read whole.
};

/// Reads an array a chunk at a time, in bounded memory.
class ChunkReader {
 public:
  ChunkReader() = default;
  ChunkReader(const ChunkReader&) = delete;
  virtual ~ChunkReader() = default;

  virtual Survey survey() const = 0;
  /// The exact number of items, which may take a pass over them.
  virtual int64_t count() = 0;
  /// How many items can be taken next, up to `items`. It may stop early once they pass about `bytes`, but not before
  /// the first, so that 0 means the end.
  virtual int64_t ready(int64_t items, size_t bytes) = 0;
  /// No more than are ready. Offsets start at 0.
  virtual rt::HostValue take(int64_t items) = 0;
  /// How much of the array has been taken, from 0 to 1.
  virtual double share() const = 0;
};

constexpr Scalar kCodeType = Scalar::U32;

/// An input is read whole or, if it is an array, in chunks.
class InputSource : public ChunkReader {
 public:
  /// The declaration is that in the program's plan.
  explicit InputSource(const rt::Input& input) : declared(input) {}

  virtual rt::DeviceValue uploadWhole(rt::Device& device) = 0;
  /// The leaves of those texts among an array's fields that it has as codes into small dictionaries, in ascending
  /// order.
  virtual std::vector<size_t> codedLeaves() const { return {}; }
  /// In place of `uploadWhole`: the array with a `kCodeType` for each such text, and then each dictionary as a `[str]`.
  virtual std::vector<rt::HostValue> readCoded() { return {}; }
  /// Comes after the survey, and before the chunks, which are read on other threads.
  virtual void beginChunks() = 0;

  /// These two are for a column that was taken, whose items may not be in memory yet. Several threads call them at
  /// once.
  virtual void fetch(std::span<const std::byte> /*items*/) const {}
  virtual void copyItems(std::span<std::byte> to, const rt::HostColumn& column, int64_t begin, int itemBytes) const {
    rt::copyItems(to, column, begin, itemBytes);
  }

  const rt::Input& declared;
};

/// Each named output is either set once, or added to at least once. A value may lie in the device's memory.
class OutputSink {
 public:
  virtual ~OutputSink() = default;

  /// For the values that the script prints while it runs.
  virtual void print(const rt::Type& type, const rt::HostValue& value) = 0;
  /// If so, a run cannot start again.
  virtual bool hasPrinted() const = 0;

  virtual void set(const std::string& name, rt::HostValue value) = 0;
  /// Is called on another thread, while the next chunk is computed.
  virtual void addChunk(const std::string& name, const rt::HostValue& chunk) = 0;
  /// Gives a function that is told what share of the chunks is done, and is dropped after the last.
  virtual std::function<void(double share)> followChunks() {
    return [](double) {};
  }
};

}  // namespace pipec::driver
