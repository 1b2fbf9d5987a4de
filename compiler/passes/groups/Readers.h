// Finds out whether all that reads a grouping's rows is reductions that a table can do.
#pragma once

#include <unordered_map>

#include "compiler/passes/groups/Expose.h"

namespace pipec::passes::groups {

/// A pass over the whole of one row, which only yields totals.
struct Reduction {
  const ir::Stmt* grouping;
  const ir::Stmt* pass;
  ir::Value group;  ///< The row's number.
  ir::Block setup;  ///< Computes what the pass needs of the row's code, from that number alone.
  /// For each `Combine` that is given the positions of its items, as `argmax` is: which fields hold them.
  std::unordered_map<const ir::Stmt*, std::vector<size_t>> ranks;
};

/// A read of one column of the item whose position in the row a `Combine` has chosen.
struct Fetch {
  const ir::Stmt* combine;
  ir::Value group;
  size_t column;
};

struct Readers {
  /// Does what the module's body does, with each item of a row read straight from the groups.
  ir::Block code;
  ir::Block groupings;  ///< Those of `code` that were exposed.
  /// Those of the module's own body whose rows are needed for more. If there are any, the rest is of no use.
  ir::Block refused;
  /// Some of those, whose rows a later grouping or its reader uses. Once that is resolved, they may be accepted.
  ir::Block entangled;
  /// By top-level map or pass, in order.
  std::unordered_map<const ir::Stmt*, std::vector<Reduction>> reductionsIn;
  /// The reductions' reads of their own item.
  std::unordered_map<const ir::Stmt*, size_t> columnOfRead;
  std::unordered_map<const ir::Stmt*, Fetch> fetches;
};

/// What the reductions are wanted for. Chunks allow more than tables do: loops, inner passes and fetches.
enum class Use : uint8_t { Tables, Chunks };

Readers findReaders(ir::Module& module, Use use, const Treat& treat);

}  // namespace pipec::passes::groups
