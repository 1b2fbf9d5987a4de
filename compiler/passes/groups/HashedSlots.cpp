#include "compiler/passes/groups/HashedSlots.h"

#include <utility>

namespace pipec::passes::groups {

using namespace ir;

// After the flag come three arrays, each with its length. The first's is that of the items.
HashedSlots::HashedSlots(Builder& builder, Values array, const Values& results)
    : b(builder),
      array(std::move(array)),
      serves(results[0]),
      slotOfItem(results[2]),
      slots(results[3]),
      groupOfSlot(results[4]),
      groups(results[5]),
      slotOfGroup(results[6]),
      keys(results.begin() + 7, results.end()) {}

Values HashedSlots::overItems(Extent extent, const ItemCode& fill) const {
  return passOver(b, array[0], extent, [&](Value position) {
    const Value slot = b.at(slotOfItem, position);
    return fill(slot, b.at(Values(array.begin() + 1, array.end()), position));
  });
}

}  // namespace pipec::passes::groups
