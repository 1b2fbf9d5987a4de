// Splits a program into chunk, combine and finish, so that its large inputs need never be in one place.
//
// 1. Each map and pass over a large array is rewritten to cover one chunk. What it reduces becomes a field of the
//    *state*: the module outputs the chunk's share, merges two shares that it takes as inputs, and goes on from one
//    more input, the total.
// 2. The reductions of each group's rows become fields likewise.
// 3. That module does all three jobs side by side, so each part is just the code that some of its outputs need.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/split/Part.h"

namespace pipec::split {

/// `module` is the checker's, with some large inputs. Throws `CompileError` if it cannot be split, whichever part is
/// asked for.
ir::Module split(ir::Module module, Part part);

}  // namespace pipec::split
