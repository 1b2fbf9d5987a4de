// Gives a grouping's keys slots: directly if their range is narrow, or else by hashing. Where neither serves, it sorts.
#pragma once

#include "compiler/passes/groups/HashedSlots.h"
#include "compiler/passes/groups/Items.h"

namespace pipec::passes::groups {

/// Whether the keys are made of integers and `bool`s, and so have a range.
bool hasDigits(const ir::Module& module, const ir::GroupBy& grouping);

/// Directly, there is a slot for every key whose fields are all within the ranges found, in key order.
class KeySlots {
 public:
  /// `mostSlots` limits direct slots, and hashed ones that are taken. Without it, there may be as many as are worth
  /// having for the items.
  KeySlots(ir::Builder& builder, const ir::GroupBy& grouping, std::optional<int64_t> mostSlots);

  /// Whether the keys have slots. The host knows that.
  ir::Value fit() const { return found_.fit; }
  ir::Value count() const { return found_.slots; }

  /// The groups if the slots fit, if they do not, and in either case. Only the sorted ones' rows may be read.
  const ir::Groups& tabled() const { return views_[0]; }
  const ir::Groups& sorted() const { return views_[1]; }
  const ir::Groups& either() const { return views_[2]; }

  // The rest is only for where the slots fit.

  using ItemCode = HashedSlots::ItemCode;
  /// Emits a pass over the items, in input order.
  ir::Values overItems(ir::Extent extent, const ItemCode& fill) const;
  ir::Value mostItems() const { return items_.positions(); }
  ir::Value groupIn(ir::Value slot) const { return b_.at(found_.groupOfSlot, slot); }
  ir::Value slotOf(ir::Value group) const { return b_.at(found_.slotOfGroup, group); }

 private:
  /// One field of the key. Its values are `i64`s, which wrap for a `u64`.
  struct Digit {
    Scalar type;
    ir::Value least;
    ir::Value span;
  };

  /// Only the number of groups is of use unless the slots `fit`. The last three are buffers.
  struct Found {
    ir::Value fit, slots, groups, slotOfGroup, groupOfSlot, lengthOfSlot;

    ir::Values leaves() const { return {fit, slots, groups, slotOfGroup, groupOfSlot, lengthOfSlot}; }
  };

  void findRanges(const ir::GroupBy& grouping, ir::Value mostSlots);
  /// Sets the digits by some keys, and gives whether they make few enough slots.
  ir::Value measure(const ir::GroupBy& grouping, ir::Extent extent, ir::Value mostSlots);
  ir::Value slotFor(const ir::Values& key) const;
  ir::Values keyIn(ir::Value slot) const;
  ir::Values overDigits(ir::Extent extent, const ItemCode& fill) const;
  ir::Values eitherWay(const std::function<ir::Values()>& direct, const std::function<ir::Values()>& hashed) const;
  /// Gives a buffer of how many items each slot has.
  ir::Value countItems(ir::Value slots, const std::function<ir::Values(ir::Extent, const ItemCode&)>& visit) const;
  Found findGroups() const;
  Found findGroups(const HashedSlots& slots) const;
  void makeViews(const ir::Groups& sorted);

  ir::Builder& b_;
  Items items_;
  std::vector<Digit> digits_;
  ir::Value isDirect_, directSlots_;
  std::optional<HashedSlots> hashed_;
  Found found_;
  std::vector<ir::Groups> views_;
};

}  // namespace pipec::passes::groups
