// A parallel pass must hear from all earlier positions before it can use a scan's state. That cuts it into phases.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/Node.h"

namespace pipec::ir {

struct Phases {
  /// Of each statement: the first phase in which its inputs are known.
  std::unordered_map<const Stmt*, int> phaseOf;
  /// The `Combine`s whose running state is used. It is known one phase after their inputs.
  Block scans;
  /// The other `Combine`s.
  Block reductions;
  /// How many scans depend on each other in the longest chain; also the number of the last phase.
  int depth = 0;
  bool sequential = false;  ///< Whether it holds a fold, and so cannot run in parallel at all.
};

Phases phasesOf(const Region& passBody);

}  // namespace pipec::ir
