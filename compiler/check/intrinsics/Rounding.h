// Tells a real difference between two results from one that rounding explains, by running error analysis: each
// float is computed along with a bound on its error.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::checker {

struct Comparison {
  ir::Values results;
  ir::Value differ;
};

/// Emits `code`, whose results are the leaves of one value and then those of another, and takes the values from outside
/// it as exact. The two do not `differ` if rounding may have decided a branch or an integer, or if a float overflowed.
Comparison compareBeyondRounding(ir::Builder& builder, const ir::Region& code);

}  // namespace pipec::checker
