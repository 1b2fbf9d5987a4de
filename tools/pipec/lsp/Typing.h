// Help with what is being typed.
#pragma once

#include <cstdint>

#include "tools/pipec/lsp/Analysis.h"
#include "tools/pipec/lsp/Positions.h"

namespace pipec::lsp {

/// All the names or fields that could stand at the cursor. The editor picks among them by what has been typed.
wire::CompletionList completionsAt(const Files& files, const Analysis& analysis, uint32_t cursor);

/// The overloads of the function whose arguments the cursor is among. Null outside any call.
llvm::json::Value signaturesAt(const Files& files, const ParsedFile& file, uint32_t cursor);

}  // namespace pipec::lsp
