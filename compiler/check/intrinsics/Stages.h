// The stages that stay whole in the IR, because a later step chooses how to run them: groupings, and what the library
// can do on a *large* array, which is one that is to come in chunks.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// Whether the array may come from a large input, and stands where a stage on it can be split.
bool isLarge(const Context& cx, const Array& array);
/// Whether it may be, in a map, one group's row of such an array.
bool isLargeRow(const Context& cx, const Array& array);

/// `__slice(xs, count, index)`: `count(n)` of the first `n` items are chosen, and number `i` of those is at `index(i)`.
Value slice(Context& cx, const Values& x);

/// `__summary(xs, compute, merge)`: `compute(xs)`, which for two arrays end to end is `merge` of what it is for each.
/// `__leading_summary` is the same for an array that the first item decides.
Value summary(Context& cx, const Values& x, bool isLeading);

/// `__carry(xs, step)`: the items that `step(tail, chunk, is_last)` gives for each chunk, beside the next tail.
Value carry(Context& cx, const Values& x);

/// `__group_by(xs, keys_of, by_sorting)`: `by_sorting(xs)`, which groups the items by `keys_of(xs)`.
Value groupBy(Context& cx, const Values& x);

}  // namespace pipec::checker
