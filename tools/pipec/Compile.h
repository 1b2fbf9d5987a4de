// The commands that write what the compiler makes of a script: `compile` and `explain`.
#pragma once

#include "tools/pipec/Options.h"

namespace pipec::cli {

void compile(const Options& options);

}  // namespace pipec::cli
