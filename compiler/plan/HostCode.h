// Which top-level code the host runs, and how.
#pragma once

#include <span>
#include <unordered_set>

#include "compiler/ir/Module.h"
#include "compiler/plan/Assembler.h"

namespace pipec::plan {

/// Whether a branch or a loop involves launches or buffers, so that the host must take it.
bool isControl(const ir::Module& module, const ir::Stmt& stmt);

/// The host does integer arithmetic only, so that no float depends on it.
bool hostCanCompute(const ir::Module& module, const ir::Stmt& stmt);

/// With `bool`s. One wait brings the host any number of them, so it takes all those of a branch or a loop that waits.
ir::Values integersAmong(const ir::Module& module, ir::Values values);

rt::Operand computeOnHost(Assembler& out, const ir::Module& module, const ir::Compute& compute,
                          std::span<const rt::Operand> operands);

/// The top-level scalars that the host cannot know without waiting for the device.
std::unordered_set<ir::Value> deviceValues(const ir::Module& module);

}  // namespace pipec::plan
