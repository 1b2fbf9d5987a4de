#pragma once

#include "tools/pipec/Options.h"

namespace pipec::cli {

/// `pipec bench`: runs a script several times, and prints the median time of each kernel and of the whole.
void bench(const Options& options);

}  // namespace pipec::cli
