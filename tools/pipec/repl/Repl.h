#pragma once

#include "tools/pipec/Options.h"

namespace pipec::cli {

/// `pipec repl`. Answers entries from standard input until it ends; one that fails is reported, and the rest go on.
void repl(const Options& options);

}  // namespace pipec::cli
