// How a test of `--debug` stands in the checker's IR: as a branch on `false`, so that it means nothing to the script.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::debug {

void emitTest(ir::Builder& builder, ir::Region test);

/// The test's code, if the statement is a test.
const ir::Region* testOf(const ir::Module& module, const ir::Stmt& stmt);

/// Whether the statement is a test, or has one at any depth.
bool holdsTest(const ir::Module& module, const ir::Stmt& stmt);

}  // namespace pipec::debug
