// Makes an `extern` ready for one GPU.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/Extern.h"

namespace pipec::externs {

/// Where the leaves of a function's arguments, or of its result, lie among its 32-bit words.
struct Packing {
  struct Place {
    int64_t byte;
    bool fillsWord;  ///< Whether a narrow one is extended to the whole word.
  };

  std::vector<Place> leaves;
  int64_t words = 0;
};

struct Linked {
  ir::ExternPtr callee;  ///< With its code.
  Packing arguments = {}, result = {};
  std::optional<int64_t> mostThreads = {};  ///< In a block, if a kernel bounds them.
};

/// Throws `CompileError` for a fault in its file or its declaration.
Linked link(const ir::Extern& declared, int arch);

}  // namespace pipec::externs
