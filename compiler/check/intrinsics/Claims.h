// The one primitive under the library's tables of keys.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// `__claim(n, slots, reach, places, entry)`, and perhaps `own_bits` and `same`: the three results of an `ir::Claim`,
/// as arrays. `reach`, `places` and `own_bits` are constants.
Value claim(Context& cx, const Values& x);

}  // namespace pipec::checker
