// Passes that look at only some of an array's positions.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// Which positions a pass visits. By default, all.
struct Extent {
  /// A few thousand that are evenly spread, and the same on every run. Some may be visited twice.
  bool isSample = false;
  /// None unless this holds. The host does not wait for it.
  Value condition = {};
};

Values passOver(Builder& builder, Value length, Extent extent, const std::function<Values(Value position)>& fill);

/// The length, or zero unless the condition holds. Storage and launches are sized for the whole length.
Value lengthIf(Builder& builder, Value condition, Value length);

}  // namespace pipec::ir
