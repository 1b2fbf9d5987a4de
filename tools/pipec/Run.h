#pragma once

#include "tools/pipec/Options.h"

namespace pipec::cli {

/// `pipec run` and `pipec eval`. A run that fails writes no file and prints no output.
void run(const Options& options);

}  // namespace pipec::cli
