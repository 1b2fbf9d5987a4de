// A file's errors as the protocol has them.
#pragma once

#include <string>
#include <vector>

#include "tools/pipec/lsp/Analysis.h"
#include "tools/pipec/lsp/Positions.h"

namespace pipec::lsp {

struct Problem {
  wire::Range range;
  llvm::json::Object diagnostic;
  std::string fix;  ///< What was probably meant to stand in the range, if anything.
};

/// An error in an imported file is shown where the script leads to it.
std::vector<Problem> problemsOf(const Files& files, const Analysis& analysis);

/// The code actions for those that meet the range.
llvm::json::Array quickFixes(const std::string& uri, const std::vector<Problem>& problems, wire::Range range);

}  // namespace pipec::lsp
