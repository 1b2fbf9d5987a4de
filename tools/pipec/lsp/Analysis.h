// What the checker makes of one version of a file.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/check/eval/Survey.h"
#include "compiler/ir/Module.h"
#include "tools/pipec/lsp/Files.h"

namespace pipec::lsp {

struct Analysis {
  /// Any failure of the checker becomes a remark.
  Analysis(const Files& files, FilePtr checked);

  FilePtr file;
  checker::Survey survey;
  std::vector<Remark> remarks;
  std::optional<ir::Module> module;  ///< If there is no error.
  std::set<std::string> reads;       ///< The identities of the other files on which all this depends.
};

}  // namespace pipec::lsp
