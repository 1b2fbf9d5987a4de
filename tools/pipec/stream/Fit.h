// Whether a run fits in memory.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/split/Footprint.h"
#include "tools/pipec/Inputs.h"

namespace pipec::stream {

/// How large an input is, as far as that is known before it is read.
class Extent {
 public:
  explicit Extent(const cli::Input& input);

  const cli::Input& input() const { return *input_; }
  const std::string& name() const { return input_->declared.name; }
  bool isArray() const { return isArray_; }
  bool isInPlace() const { return inPlace_; }
  int64_t items() const { return items_; }

  /// Of an array's first `items`, if it has so many, or of any other value whole.
  split::Sizes sizes(int64_t items = INT64_MAX) const;
  size_t bytes(int64_t items = INT64_MAX) const { return split::bytesOf(input_->declared.type, sizes(items)); }

 private:
  const cli::Input* input_;
  bool isArray_;
  bool inPlace_ = false;
  int64_t items_ = 0;
  split::Sizes sample_;
};

/// Why a script cannot run in chunks.
struct Obstacle {
  std::string message;
  bool isExcerpt = false;  ///< Whether it is the compiler's, with a place in the script. Otherwise it is a clause.
};

class Fit {
 public:
  /// The arguments must outlive it.
  Fit(const cli::Program& program, std::span<const cli::Input> inputs, std::optional<size_t> limit);

  /// Whether the whole run fits, as far as anything shows before it starts.
  bool isSure() const;
  /// Whether it cannot, whatever its items are.
  bool isHopeless() const;
  [[noreturn]] void refuse(const Obstacle& obstacle) const;

  std::span<const Extent> inputs() const { return inputs_; }
  /// The limit, or the device's free memory if that is less.
  size_t room() const;
  bool isRoomTheLimit() const { return room() == limit_; }

 private:
  size_t need(split::Estimate estimate) const;

  const cli::Program& program_;
  std::vector<Extent> inputs_;
  std::optional<size_t> limit_;
  mutable std::optional<size_t> free_;
};

}  // namespace pipec::stream
