// Whether a thread gains by taking a small rectangle of a pass's positions at once, and which.
#pragma once

#include <optional>
#include <vector>

#include "compiler/codegen/Nest.h"
#include "compiler/codegen/gpu/Schedule.h"

namespace pipec::codegen {

/// `rows` times `columns` neighbouring items of a grid. A pass without one counts as having rows of a patch a lane.
struct Patch {
  /// None if the pass must keep its order or stores elsewhere than at each position, or if its positions have no loads
  /// to share. `sharedBytes` is the most that a block can have.
  static std::optional<Patch> of(const ir::Module& module, const ir::Stmt& pass, const Schedule& schedule,
                                 const Tuning& tuning, int64_t sharedBytes);

  /// How many runs of items change lanes at a time, and their length.
  int64_t exchangedRuns() const { return turned.empty() ? rows : 1; }
  int64_t exchangedLength() const { return turned.empty() ? columns : rows; }

  const ir::Region& body;
  std::optional<Grid> grid;
  Nest nest;
  int64_t rows = 1, columns = 1;
  int64_t blocksPerMultiprocessor = 0;
  /// Two to this power is how many bands a warp's lanes lie in, so that a load of theirs touches fewer lines of memory.
  int64_t laneStacking = 0;
  /// From a position to the one below it.
  ByAxis down = {};
  /// The results of the loads that go along memory from row to row, as those of a transposed matrix do.
  ir::Values turned = {};
  /// Patches are used only if these buffers are dense, which spares them a multiplication for each load.
  ir::Values dense = {};
  /// Of the widest item that changes lanes: one of those loads, or else one that is stored.
  int64_t exchangedBytes = 0;
};

}  // namespace pipec::codegen
