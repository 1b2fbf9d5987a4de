// Frees each buffer as soon as no path needs it.
#pragma once

#include "runtime/plan/Plan.h"

namespace pipec::plan {

/// Besides bounding memory, this lets `Detach` take over a column whose other names are dead.
void insertFrees(rt::Plan& plan);

}  // namespace pipec::plan
