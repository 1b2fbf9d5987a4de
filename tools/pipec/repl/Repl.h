#pragma once

#include "compiler/driver/load/Program.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::cli {

/// `pipec repl`. Answers entries from standard input until it ends; one that fails is reported, and the rest go on.
void repl(const driver::Options& options, const data::FormatOptions& formats);

}  // namespace pipec::cli
