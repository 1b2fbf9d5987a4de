// Outputs that are made item by item, of which each chunk gives its share.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

void emitStreamed(Context& cx, const ir::Output& output);

}  // namespace pipec::split
