// The stages that send each item to a slot of its own choosing, each as one IR pass.
#pragma once

#include "compiler/check/intrinsics/Combiner.h"

namespace pipec::checker {

// `targets` has a pair for each item: whether it is sent, and the index of its slot. Items that miss are dropped.

/// Each of `count` slots starts from the combiner's `init`. The count must not exceed `maxSlots`.
Value accumulate(Context& cx, const Combiner& combiner, const Array& targets, ir::Value count);
int64_t maxSlots(const Context& cx, const Combiner& combiner);

/// As `accumulate`, for any count but only at top level, and only for an operator that `hasAtomics`.
Value accumulateAtomically(Context& cx, const Combiner& combiner, const Array& targets, ir::Value count);
bool hasAtomics(const Context& cx, const Combiner& combiner);

/// A copy of `dest` with the items written in, in any order. Both have one item type, which holds no array.
Value scatter(Context& cx, const Array& dest, const Array& targets, const Array& items);

/// As `filter`, but with storage for `room` items only. Gives those that fit, and how many were kept in all.
Value filterAtMost(Context& cx, const Array& items, const Value& keep, ir::Value room);

}  // namespace pipec::checker
