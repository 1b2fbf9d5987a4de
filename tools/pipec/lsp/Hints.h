// What `pipec explain` says, as a hint at the end of each line.
#pragma once

#include <llvm/Support/JSON.h>

#include "compiler/explain/Report.h"
#include "tools/pipec/lsp/Positions.h"

namespace pipec::lsp {

/// For the script's lines within the range.
llvm::json::Array hintsOf(const explain::Report& report, const Source& script, wire::Range range);

}  // namespace pipec::lsp
