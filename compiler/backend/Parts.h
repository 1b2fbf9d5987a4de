// Cuts a unit into smaller ones, which several threads can compile at once.
#pragma once

#include <string>
#include <vector>

#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// Each part defines a run of the unit's kernels. The cuts depend on the code alone, never on the number of threads.
class Parts {
 public:
  explicit Parts(Unit unit);

  /// At least one.
  size_t size() const { return runs_.size(); }
  /// The parts' numbers, from the one with the most code to the one with the least.
  std::vector<size_t> largestFirst() const;
  /// Gives the part in a context of its own. Call it once for each, from any threads.
  Unit take(size_t part);

 private:
  struct Run {
    size_t first = 0;
    size_t kernels = 0;
    size_t instructions = 0;
  };

  Unit whole_;
  std::vector<Run> runs_;
  std::string bitcode_;
};

}  // namespace pipec::backend
