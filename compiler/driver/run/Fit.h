// Whether a run fits in memory.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/driver/run/Choice.h"
#include "compiler/driver/run/Footprint.h"
#include "compiler/driver/run/Job.h"

namespace pipec::driver {

/// How large an input is, as far as that is known before it is read.
class Extent {
 public:
  explicit Extent(InputSource& input);

  InputSource& input() const { return *input_; }
  const std::string& name() const { return input_->declared.name; }
  bool isArray() const { return isArray_; }
  const Survey& survey() const { return survey_; }

  /// Of an array's first `items`, if it has so many, or of any other value whole.
  Sizes sizes(int64_t items = INT64_MAX) const;
  size_t bytes(int64_t items = INT64_MAX) const { return bytesOf(input_->declared.type, sizes(items)); }

 private:
  InputSource* input_;
  bool isArray_;
  Survey survey_;
  Sizes sample_;
};

class Fit {
 public:
  /// The job must outlive it.
  explicit Fit(const Job& job);

  /// Whether the whole run fits, as far as anything shows before it starts.
  bool isSure() const;
  /// Whether it cannot, whatever its items are.
  bool isHopeless() const;
  [[noreturn]] void refuse(const Obstacle& obstacle) const;

  std::span<const Extent> inputs() const { return inputs_; }
  /// The limit, or the device's free memory if that is less.
  size_t room() const;
  bool isRoomTheLimit() const { return room() == job_.memoryLimit; }

  /// The footprint of the job's program or of a part, given how many items it gets of each input.
  size_t need(
      const rt::Program& program, Estimate estimate,
      const std::function<int64_t(const Extent&)>& items = [](const Extent&) { return INT64_MAX; }) const;

 private:
  const Job& job_;
  std::vector<Extent> inputs_;
  mutable std::optional<size_t> free_;
};

}  // namespace pipec::driver
