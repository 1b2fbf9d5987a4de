// Lays a script out in the one style. docs/editors.md describes it.
#pragma once

#include <string>

#include "compiler/syntax/Source.h"

namespace pipec::format {

/// Has the script's syntax tree and its comments. Throws `CompileError` with all the syntax errors, if there are any.
std::string formatted(const Source& script);

}  // namespace pipec::format
