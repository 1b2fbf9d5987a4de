// Totals for any number of slots, by atomic instructions on integers alone, so that no result depends on timing.
//
// Floats are compared by their bits, and summed in fixed point. A sample of the items sets one scale for all slots.
// Items that do not fit it exactly are *strays*. If there are any, a second read adds them at a scale for each slot.
#pragma once

#include "compiler/ir/Extent.h"

namespace pipec::ir {

struct SlotTotal {
  Op op;
  Scalar type;            ///< Of the items and the result. That of a sum of floats is `f64`.
  bool isNarrow = false;  ///< Whether such a sum's items all fit an `f32`.
};

/// For the running state of this `Combine`, if it can be such a total.
std::optional<SlotTotal> slotTotalOf(const Module& module, const Combine& combine);
/// For each field of a script's operator, if all can.
std::optional<std::vector<SlotTotal>> slotTotalsOf(const Module& module, const Region& op);

/// What one position sends to a slot: for each total, an item and whether it counts.
struct SlotItems {
  Value index;
  Values items, guards;
};

/// Emits a pass over the positions, whose body ends with what `finish` emits and yields.
using SlotSweep = std::function<Values(Extent extent, const std::function<Values(const SlotItems&)>& finish)>;

/// Gives a column by slot for each total, of at most `items` items. A sum of floats that comes to zero is never -0.0.
Values totalBySlot(Builder& builder, const std::vector<SlotTotal>& totals, Value items, Value slots,
                   const SlotSweep& sweep);

}  // namespace pipec::ir
