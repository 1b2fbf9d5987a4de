// Gives the marked stages their code.
#pragma once

#include <optional>

#include "compiler/split/Context.h"
#include "compiler/split/GroupTables.h"

namespace pipec::split {

struct Stage {
  ir::Values leaves;           ///< Of its result.
  std::optional<Space> space;  ///< If that is a large array.
};

/// `rewriter` copies the code of a stage whose array turns out to be small.
/// A grouping of a large array is left for later, in `groups`.
Stage emitStage(Context& cx, const Mark& mark, ir::Rewriter& rewriter, std::vector<ChunkGroups>& groups);

}  // namespace pipec::split
