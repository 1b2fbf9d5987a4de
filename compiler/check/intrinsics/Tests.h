// The intrinsics with which stdlib/debug.pipe tests a script's operators and comparators.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// `__tested(result, test)`: the result. Under `--debug`, `test()` becomes a test.
Value withTest(Context& cx, const Values& x);

/// `__is_associative(op)`: whether it is one of the language's own operators that are.
Value isKnownAssociative(Context& cx, const Values& x);

/// `__differ(operands, f)`: the two values that `f()` gives, and whether they differ by more than rounding or a NaN
/// among the operands explains.
Value differ(Context& cx, const Values& x);

/// `__refute(is_broken, pieces...)`: a finding, whose message is the pieces: text, values of any type, and tuples of
/// pieces that start with text.
Value refute(Context& cx, const Values& x);

}  // namespace pipec::checker
