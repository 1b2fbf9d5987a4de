// Some items of a sorted row, found by shared passes without sorting it.
//
// A place in the sorted order is found by radix selection: each sweep counts the keys into bins, and keeps the bin that
// holds the place. For the first k, the row is dealt into heaps, and only the heaps with the k best tops are read
// again.
#pragma once

#include <functional>

#include "compiler/ir/Term.h"

namespace pipec::passes::lift {

/// How the first items of rows are found. Its terms stand at top level.
struct Heaps {
  /// For `leaders` items of rows that have at most `longest`.
  Heaps(ir::Term leaders, ir::Term longest);

  ir::Term leaders, count;
  ir::Term shift;  ///< Items are dealt `1 << shift` at a time.
  ir::Term room;   ///< For the items that are put in order.
  ir::Term pays;   ///< Whether this is faster than a sort.
};

class Selection {
 public:
  /// The sort is by key, and its columns may be views. `sharing` is that of the row's passes.
  Selection(ir::Builder& builder, ir::Sort sort, ir::Pass::Sharing sharing);

  /// The most memory that the buffers of `positionOf` and of `leaders` take.
  static ir::Term bytesForPlace(ir::Term longest);
  static ir::Term bytesForLeaders(const Heaps& heaps);

  /// Where in the row the item is that comes at this place in the sorted order.
  ir::Term positionOf(ir::Value place) const;
  /// Where the item is that comes after the one at this position.
  ir::Term positionAfter(ir::Term position) const;
  /// A view of where the first items are, in their sorted order.
  ir::Value leaders(const Heaps& heaps) const;
  /// The fields of an item, without its checks: the functions above run those for every item.
  ir::Values itemAt(ir::Value position) const;

 private:
  struct Entry {
    ir::Term key, exists;
  };

  /// The keys that a selection is among.
  struct Keys {
    ir::Term count;
    std::function<Entry(ir::Term index)> at;
  };

  /// `count` keys lie from `low` to `high`, and `skipped` below that. The two are `u32`s.
  struct Band {
    ir::Term low, high, skipped, count;

    ir::Term holds(const Entry& entry) const { return entry.exists & atMost(entry.key - low, high - low); }
    ir::Values values() const { return {low, high, skipped, count}; }
  };

  std::vector<ir::Term> share(ir::Value length, const std::function<ir::Values(ir::Term position)>& fill) const;
  ir::Term keyOf(const ir::Values& item) const;
  ir::Term checkedKeyAt(ir::Value position) const;
  ir::Term total(ir::Op op, ir::Term item) const;
  ir::Value accumulate(ir::Op op, ir::Value slots, ir::Value index, ir::Term item, ir::Value guard) const;
  Band bandOf(const ir::Values& values) const;
  Band spanOf(const Keys& keys) const;
  Band narrowOnce(const Keys& keys, const Band& band, ir::Term place, ir::Term bins) const;
  Band narrow(const Keys& keys, const Band& band, ir::Term place, ir::Term bins,
              const std::function<ir::Term(const Band&)>& isTooWide) const;
  Keys topsOf(const Heaps& heaps) const;
  Keys bestHeaps(const Heaps& heaps, const Keys& tops, ir::Term bound,
                 std::function<ir::Term(ir::Term)>& positionOf) const;
  ir::Value ranked(ir::Value keys, ir::Value positions, ir::Term count, ir::Value slots) const;

  ir::Builder& b_;
  ir::Sort sort_;
  ir::Pass::Sharing sharing_;
  ir::Term length_, yes_;
};

}  // namespace pipec::passes::lift
