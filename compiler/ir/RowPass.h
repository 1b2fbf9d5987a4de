// A pass over rows whose body holds *shared* passes: those with a `sharing`, which threads may run together.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// The shared passes that stand directly in a pass's body. If there are any, all have one `start`, and the body's own
/// positional statements are stores.
Block sharedPassesOf(const Region& body);

/// Whether a pass's positional statements are all stores, so that any thread may run any position.
bool onlyStores(const Region& body);

/// If the body's rows start at multiples of one value from outside it, that value.
Value widthOf(const Module& module, const Region& body);

}  // namespace pipec::ir
