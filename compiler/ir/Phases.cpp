#include "compiler/ir/Phases.h"

#include <algorithm>
#include <unordered_set>

namespace pipec::ir {

Phases phasesOf(const Region& passBody) {
  std::unordered_set<Value> used;
  for (const Stmt* stmt : passBody.body) used.insert(stmt->inputs.begin(), stmt->inputs.end());

  Phases phases;
  std::unordered_map<Value, int> knownIn;
  for (const Stmt* stmt : passBody.body) {
    int phase = 0;
    for (const Value input : stmt->inputs) phase = std::max(phase, knownIn[input]);
    phases.phaseOf[stmt] = phase;
    if (const auto* combine = stmt->as<Combine>()) {
      const bool scans = std::ranges::any_of(stmt->results, [&](Value result) { return used.contains(result); });
      (scans ? phases.scans : phases.reductions).push_back(stmt);
      phases.sequential |= combine->algebra == Algebra::Sequential;
      if (scans) phases.depth = std::max(phases.depth, ++phase);
    }
    for (const Value result : stmt->results) knownIn[result] = phase;
  }
  return phases;
}

}  // namespace pipec::ir
