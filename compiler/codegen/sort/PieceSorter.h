// One CPU thread's sort of some items that fit its cache: by the digits of their keys if they are enough to pay for the
// bins, and otherwise by insertion and merges.
#pragma once

#include "compiler/codegen/sort/MergePath.h"

namespace pipec::codegen {

class PieceSorter {
 public:
  /// `read` gives the items, and may take them from `scratch`, which has room for as many. There must be some.
  PieceSorter(const Order& order, Value length, Reader read, FieldArrays home, FieldArrays scratch);

  /// Leaves them in `home`.
  void sort() const;

 private:
  void forEachItem(const std::function<void(Value)>& visit) const { k_.loop(k_.i64(0), length_, 1, visit); }
  /// Has `body` take all the items from where they are to the other place.
  void move(const std::function<void(const FieldArrays& from, const FieldArrays& to)>& body) const;
  FieldArrays current() const { return select(isHome_.get(), home_, scratch_); }

  /// Moves an item back from `index` past the greater ones, while `mayPass` allows. Gives where it has put it.
  Value insert(const FieldArrays& items, const Values& item, Value index,
               const std::function<Value(Value place)>& mayPass) const;
  void byMerges() const;
  void byDigits() const;
  /// By the bits from `low` up to `high`, which are `u32`s.
  void byBits(Value low, Value high) const;
  /// Whether that has sorted the items. It gives up after a few moves for each.
  Value byFewInsertions() const;

  Emitter& k_;
  const Order& order_;
  Value length_;
  Reader read_;
  FieldArrays home_, scratch_;
  Var isHome_;
};

/// As `mergeStretch`, from a table.
void mergeStretch(const Order& order, const FieldArrays& from, const FieldArrays& to, const Runs& runs, Value first,
                  Value end);

}  // namespace pipec::codegen
