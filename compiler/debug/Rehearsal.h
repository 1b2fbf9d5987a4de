// A test that ran among the script's own stages would change how they fuse, and so how floats round. The tests
// therefore get a program of their own, the rehearsal: as much of the script as they need, with no outputs.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::debug {

/// Makes the module's body what the checker gives without `--debug`, and returns the rehearsal, which shares no value
/// with it. Neither has a `DebugTest` left.
ir::Block separateRehearsal(ir::Module& module);

}  // namespace pipec::debug
