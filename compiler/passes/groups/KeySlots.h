// Finds the range of a grouping's keys, and then either counts the items of each key or sorts them.
#pragma once

#include "compiler/passes/groups/Items.h"

namespace pipec::passes::groups {

/// There is a slot for every key whose fields are all within the ranges found, in key order.
class KeySlots {
 public:
  /// Without `mostSlots`, there may be as many as are worth having for the items.
  KeySlots(ir::Builder& builder, const ir::GroupBy& grouping, std::optional<int64_t> mostSlots);

  /// Whether there are no more than that. The host knows it, and the count.
  ir::Value fit() const { return fit_; }
  ir::Value count() const { return count_; }

  /// The groups if the slots fit, if they do not, and in either case. Only the sorted ones' rows may be read.
  const ir::Groups& tabled() const { return views_[0]; }
  const ir::Groups& sorted() const { return views_[1]; }
  const ir::Groups& either() const { return views_[2]; }

  // The rest is only for where the slots fit.

  using ItemCode = std::function<ir::Values(ir::Value slot, const ir::Values& item)>;
  /// Emits a pass over the items, in input order.
  ir::Values overItems(ir::Extent extent, const ItemCode& fill) const;
  ir::Value mostItems() const { return items_.positions(); }
  ir::Value groupIn(ir::Value slot) const { return b_.at(groupOfSlot_, slot); }
  ir::Value slotOf(ir::Value group) const { return b_.at(slotOfGroup_, group); }

 private:
  /// One field of the key. Its values are `i64`s, which wrap for a `u64`.
  struct Digit {
    Scalar type;
    ir::Value least;
    ir::Value span;
  };

  void findRanges(const ir::GroupBy& grouping, ir::Value mostSlots);
  ir::Value slotFor(const ir::Values& key) const;
  ir::Values keyIn(ir::Value slot) const;
  /// Gives the number of groups, and buffers for `slotOf`, `groupIn` and the number of items in each slot.
  ir::Values findGroups() const;
  void makeViews(const ir::Groups& sorted, ir::Value groups, ir::Value lengthOfSlot);

  ir::Builder& b_;
  Items items_;
  std::vector<Digit> digits_;
  ir::Value count_, fit_;
  ir::Value slotOfGroup_, groupOfSlot_;
  std::vector<ir::Groups> views_;
};

}  // namespace pipec::passes::groups
