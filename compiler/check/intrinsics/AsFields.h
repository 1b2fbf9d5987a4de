// A running value lives in registers, so an array in it must have a constant length, and becomes that many fields.
// A *shape* is a type with such lengths, which the library holds as a function.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// `__running_shape(xs, more...)`: that of the items of `xs`. A length that they do not show may come from the items
/// of the other arrays.
Value runningShape(Context& cx, const Values& x);

/// Whether the items have such a shape, with few enough fields for a thread to total them all at once.
bool hasFewFields(Context& cx, const Array& items);

/// `__to_fields(x, shape)`, with a tuple for each array, whose length it checks, and `__from_fields(fields, shape)`.
Value toFields(Context& cx, const Values& x);
Value fromFields(Context& cx, const Values& x);

}  // namespace pipec::checker
