// A script's operator as an IR region, and the type of the running value that it works on.
#pragma once

#include <optional>

#include "compiler/check/eval/Arrays.h"

namespace pipec::checker {

/// Fails if the type holds an array.
void requireScalarState(const Context& cx, const Type& state);

/// A region from the leaves of two values to those of `body` applied to them.
ir::Region binaryRegion(Context& cx, const Type& left, const Type& right, const Operation& body);
ir::Region operatorRegion(Context& cx, const Value& op, const Type& state);

/// An associative operator, ready for the items of one array.
struct Combiner {
  Combiner(Context& cx, const Array& items, const Value& op, const std::optional<Value>& init);

  /// The leaves of an item as an `operand`.
  ir::Values leavesAt(Context& cx, ir::Value position) const;

  const Array& items;
  Type state;    ///< The common type of the items and `init`.
  Type operand;  ///< The same, with `f32` for totals of 16 bits.
  ir::Region region;
  ir::Values start;  ///< The leaves of `init`, if there is one.
};

}  // namespace pipec::checker
