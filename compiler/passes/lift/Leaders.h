// Reductions that pick one of their items, as `argmin` does.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// The pass, in a form that is cheaper but right only as one thread's loop. What it needs first is emitted here.
ir::Pass withTiesSettled(ir::Builder& builder, const ir::Pass& pass);

}  // namespace pipec::passes::lift
