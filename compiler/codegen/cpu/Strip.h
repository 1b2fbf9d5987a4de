// The fast way through a whole strip of positions.
#pragma once

#include "compiler/codegen/cpu/Walk.h"

namespace pipec::codegen {

/// Whether all that the strip would load lies inside its buffers.
Value streamsHold(const Walk& walk, Value first);

/// The body must be straight, and the streams must hold. A failed check only sets `failed`.
void runStrip(const Walk& walk, Value first, const Var& failed);

}  // namespace pipec::codegen
