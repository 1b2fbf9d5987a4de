// How a team goes through each shared pass of a row, decided before any code is made.
#pragma once

#include <map>
#include <vector>

#include "compiler/codegen/Streams.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {

/// In a *round*, each warp of the team takes neighbouring stripes, as in gpu/Schedule.h.
struct RoundShape {
  int stripes = 1;
  int run = 1;
  /// Whether lanes keep their runs in a row that does not end on a whole one. If not, they take its positions in turn,
  /// since most such rows are not aligned.
  bool keepsRuns = false;

  int items() const { return stripes * run; }
};

struct PassSchedule {
  ir::Phases phases;
  /// By phase: the `Combine`s that need their items in order. Each thread totals the others by itself.
  std::vector<ir::Block> ordered;
  ir::Block unordered;
  /// Accesses that go up or down a buffer, one item for each position. A thread loads a whole round of the `early`
  /// ones at once, and the `late` ones, which are in the cache, as it needs them.
  std::vector<Stream> early, late;
  std::map<const ir::Stmt*, Stream> stores;
  RoundShape shape;
  bool hasOneRound = false;  ///< Whether every team that the host may choose holds the whole row at once.
};

struct TeamSchedule {
  TeamSchedule(const ir::Module& module, const ir::Stmt& rows, const Tuning& tuning);

  std::map<const ir::Stmt*, PassSchedule> passes;
  /// For an early load that several passes have, by its result: that of the first. A row of one round stays in
  /// registers from there on.
  std::map<ir::Value, ir::Value> held;

  int64_t mostThreads, blocksPerMultiprocessor;
  /// As in `plan::TeamShape`.
  int64_t items = 1, fewestItems = 1;
  int64_t stateFields = 0;  ///< Of the pass with the most.

  /// Whether a team may have more than one warp.
  bool hasWarps() const;
  /// If so, the host gives a team enough threads for one round, as far as a block has them.
  bool readsAgain() const { return passes.size() > 1; }
};

/// The value that stands for a stream of one access.
inline ir::Value nameOf(const Stream& stream) { return stream.resultsByOffset.begin()->second; }

}  // namespace pipec::codegen
