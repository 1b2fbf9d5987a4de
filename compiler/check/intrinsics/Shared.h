// Arrays that are the same for all the items of the maps around them, so that work on them can be done once.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// Whether the array is defined at top level.
bool isShared(const Context& cx, const Array& array);

/// Whether it is shared, and the code that is being checked may run many times for it.
bool isReused(const Context& cx, const Array& array);

/// Whether it only shows items that are in memory or that the script spells out, so that reading them all is cheap.
bool isStoredData(const Context& cx, const Array& array);

/// `function(array)`. For a shared array it is computed at top level, outside every loop that leaves the array as it
/// is.
Value computeOnce(Context& cx, const Array& array, const Value& function);

}  // namespace pipec::checker
