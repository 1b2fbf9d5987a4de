// The IR as text, for people and for tests.
#pragma once

#include <string>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// One statement a line, with values numbered in order of appearance and unused ones shown as `_`.
std::string toString(const Module& module);

}  // namespace pipec::ir
