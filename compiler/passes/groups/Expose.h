#pragma once

#include "compiler/ir/Module.h"

namespace pipec::passes::groups {

/// Copies top-level code with the views that stand between `rows` and their readers inlined, such as a filter of the
/// groups or a map over one row. The passes of each reader are fused, so a filter of a row becomes a guard. The copy
/// keeps the parameters.
ir::Region exposeRows(ir::Module& module, const ir::Region& code, const ir::Values& rows);

}  // namespace pipec::passes::groups
