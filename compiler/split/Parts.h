// Cuts a part out of the module that does the work of all three.
#pragma once

#include "compiler/split/State.h"

namespace pipec::split {

/// Throws `Obstacle` if a chunk needs a total.
ir::Module cutPart(ir::Module& module, State& state, Part part);

}  // namespace pipec::split
