// Which items of a sorted row the row's code reads, so that a selection can find only those.
#pragma once

#include <map>

#include "compiler/ir/Linear.h"
#include "compiler/passes/lift/Extents.h"
#include "compiler/passes/lift/Selection.h"

namespace pipec::passes::lift {

struct SortedReads {
  ir::Term longest;
  /// The places that the row's own code works out. Each is given with the place just before it, if that is read too.
  std::map<ir::Value, ir::Value> places;
  /// If loops read the first so many items.
  std::optional<Heaps> first;

  /// Of the team's memory, at most.
  ir::Term bytes() const;
  /// A `bool`: whether selecting is possible, and faster than sorting.
  ir::Term pays() const;
};

/// Nothing if the sort, which stands directly in the body, is needed whole.
std::optional<SortedReads> readsOf(const ir::Stmt& sort, const ir::Region& body, Extents& extents);

}  // namespace pipec::passes::lift
