// How the checker tells the optimiser that some rows are groups, which need not be sorted if they are only reduced.
//
// A grouping is a branch on `true`, which nothing else leaves in the IR. The arm that is taken sorts, so to all other
// code it means just that. The other arm holds one map, which names what is grouped.
#pragma once

#include <optional>

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// An array of `(key, row)` whose keys are integers and `bool`s.
struct Groups {
  /// From the count and then the columns.
  Groups(const Module& module, const Values& leaves);

  Values leaves() const { return join(join({count}, keys), join({lengths}, rows)); }

  Value count;
  Values keys;
  Value lengths;
  Values rows;  ///< One for each column of the items.
};

struct Grouping {
  const Map& source;     ///< Yields each item's key and then the item, in input order.
  const Region& sorted;  ///< Yields the leaves of the `Groups`.
};

/// While groupings are resolved, an `Output` with this number stands for other code. It may hold views.
inline constexpr uint32_t kGapMark = UINT32_MAX;

/// Gives the leaves of the `Groups`.
Values emitGrouping(Builder& builder, const Grouping& grouping);

std::optional<Grouping> groupingOf(const Module& module, const Stmt& stmt);

}  // namespace pipec::ir
