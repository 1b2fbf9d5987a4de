// Loads whose index is linear in the position. Over a stretch of positions, one test shows that all are inside their
// buffer, and they can then be done in bulk, without clamping.
#pragma once

#include <map>
#include <vector>

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// Loads of one buffer at `base + step * position + offset`, which differ only in their offsets.
struct Stream {
  ir::Value buffer;
  int64_t step;
  std::map<ir::Value, int64_t> base;  ///< A sum of multiples of invariants.
  bool once;
  std::multimap<int64_t, ir::Value> resultsByOffset;

  int64_t lowestOffset() const { return resultsByOffset.begin()->first; }
  int64_t highestOffset() const { return resultsByOffset.rbegin()->first; }
  /// The index for an offset of zero.
  Value indexAt(const Evaluator& scope, Value position) const;
  /// The address for an offset of zero, in a dense buffer.
  Pointer originAt(const Evaluator& scope, Value position) const;
  /// The stream must hold there.
  Value load(const Evaluator& scope, Value position, int64_t offset) const;
  /// Whether the offsets `lowest` to `highest` of all positions from `first` to `last` are inside the buffer.
  Value isInside(const Evaluator& scope, Value first, Value last, int64_t lowest, int64_t highest) const;
  /// The same, of a dense buffer.
  Value holds(const Evaluator& scope, Value first, Value last, int64_t lowest, int64_t highest) const;
};

/// Of one access in the pass's body, if its index is linear. `result` stands for it.
std::optional<Stream> streamAt(const ir::Module& module, const ir::Stmt& pass, ir::Value buffer, ir::Value index,
                               ir::Value result);

/// What lets a stretch of a pass take the fast path.
struct Interior {
  const ir::Stmt& pass;
  std::vector<Stream> streams;
  /// The guards `position < length` of fused siblings, by their results. They hold everywhere but near the end.
  std::map<ir::Value, ir::Value> lengthOfGuard;
  /// The tests `position == 0`, if some stream leaves its buffer there.
  ir::Values testsForFirst;

  Interior(const ir::Module& module, const ir::Stmt& pass);

  /// The first position at which the pass, or one of those guards, ends.
  Value end(const Evaluator& scope, Value length) const;
  void assumeGuards(Evaluator& item) const;
  /// Whether all the streams hold from `first` up to `end`.
  Value streamsHold(const Evaluator& scope, Value first, Value end) const;
  /// Binds all that they load at a position where they hold.
  void loadStreams(Evaluator& item, Value position) const;
};

}  // namespace pipec::codegen
