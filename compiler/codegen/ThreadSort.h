// A sort that one thread runs alone.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// Fills the statement's results, which are in the thread's memory and have room for twice their items.
void sortAlone(const Evaluator& scope, const ir::Stmt& stmt);

}  // namespace pipec::codegen
