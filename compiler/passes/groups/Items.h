// The items of a grouping with their keys. If they come from a cheap filter, each pass over them repeats the filter,
// which costs less than storing them.
#pragma once

#include "compiler/ir/Extent.h"

namespace pipec::passes::groups {

class Items {
 public:
  Items(ir::Builder& builder, const ir::GroupBy& grouping);

  /// There are no more items than this.
  ir::Value positions() const { return positions_; }

  using Code = std::function<ir::Values(const ir::Values& key, const ir::Values& item)>;
  /// Emits a pass that runs the code for the items, in input order.
  ir::Values visit(ir::Extent extent, const Code& code) const;

  /// The grouping, for a way that needs its array as it is. That has no items unless the condition holds.
  ir::GroupBy stored(ir::Value condition) const;

 private:
  void seeThroughFilter();

  ir::Builder& b_;
  ir::GroupBy grouping_;
  ir::Value positions_;
  ir::Values fields_;  ///< Views by position: of the key, and then of the item.
  // Only with a filter.
  ir::Value isKept_;
  ir::Block sources_;  ///< Its pass, and then the maps between that and the fields.
};

}  // namespace pipec::passes::groups
