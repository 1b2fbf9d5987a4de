// Makes a program of its own from some of a module's statements.
#pragma once

#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::ir {

struct Extract {
  Module module;
  std::vector<uint32_t> inputs;  ///< For each of its inputs, the index in the original.
};

/// Copies the block, and the statements outside it that define what it uses. Those have run before, so their copies
/// print nothing. Outputs keep their indices.
Extract extract(const Module& from, const Block& block);

}  // namespace pipec::ir
