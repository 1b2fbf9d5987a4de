// Holds the IR to the rules that Node.h states.
#pragma once

#include <string_view>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// Throws `std::logic_error`, naming the step that has just run: a broken rule is never the script's fault.
void verify(const Module& module, std::string_view after);

}  // namespace pipec::ir
