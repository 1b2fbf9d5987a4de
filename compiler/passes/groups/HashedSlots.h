// The slots that a grouping's keys get by hashing. They are in no order, and which key has which differs between runs.
#pragma once

#include "compiler/ir/Extent.h"

namespace pipec::passes::groups {

struct HashedSlots {
  /// From the results of a `GroupBy`'s `hashed` region.
  HashedSlots(ir::Builder& builder, ir::Values array, const ir::Values& results);

  using ItemCode = std::function<ir::Values(ir::Value slot, const ir::Values& item)>;
  /// Emits a pass over the items, in input order.
  ir::Values overItems(ir::Extent extent, const ItemCode& fill) const;

  ir::Builder& b;
  ir::Values array;
  ir::Value serves;  ///< Unless this holds, the rest is of no use.
  ir::Value slotOfItem;
  ir::Value slots, groupOfSlot;
  ir::Value groups, slotOfGroup;
  ir::Values keys;  ///< By group.
};

}  // namespace pipec::passes::groups
