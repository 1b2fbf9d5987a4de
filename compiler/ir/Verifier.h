// Holds the IR to the rules that Node.h states.
#pragma once

#include <string_view>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// How far a module has come. Each form allows fewer nodes than the one before.
enum class Form : uint8_t {
  Checked,    ///< Any node.
  Plain,      ///< No tests of `--debug`, and no chunked stages.
  Ungrouped,  ///< No groupings, and no tests for the device.
  Inlined,    ///< No reads of views, and no views at top level.
  Lowered,    ///< No views at all, and sorts only at top level. The planner takes this.
};

/// Throws `std::logic_error`, naming the step that has just run: a broken rule is never the script's fault.
void verify(const Module& module, Form form, std::string_view after);

}  // namespace pipec::ir
