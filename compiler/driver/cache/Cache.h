// Compiling a script only if it has not been compiled before.
#pragma once

#include "compiler/stages/Compiler.h"

namespace pipec::cache {

/// Gives what `build` would, from the user's disk cache if it is there. May be called from several threads at once.
Executable findOrBuild(const Source& script, const CompileOptions& options);

}  // namespace pipec::cache
