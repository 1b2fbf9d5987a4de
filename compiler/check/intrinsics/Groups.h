#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// What `bySorting()` gives, marked as the groups of the items by those keys, which hold only integers and `bool`s.
Value markGroups(Context& cx, const Array& keys, const Array& items, const Value& bySorting);

}  // namespace pipec::checker
