// Columns that a pass needs only at the positions that a filter keeps. It loads them after the predicate, and leaves
// out the vectors in which no item is kept.
#pragma once

#include <optional>
#include <set>

#include "compiler/codegen/Streams.h"

namespace pipec::codegen {

struct LateLoads {
  /// None unless everything that the pass does has some guards in common, and some stream is needed only under those.
  static std::optional<LateLoads> of(const ir::Module& module, const ir::Region& body, const Interior& interior);

  ir::Values guards;
  ir::Block predicate;       ///< Computes those.
  std::set<size_t> streams;  ///< By their places in the interior's list.
};

}  // namespace pipec::codegen
