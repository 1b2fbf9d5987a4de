// Finds room for what a pass stores.
#pragma once

#include "compiler/plan/Context.h"

namespace pipec::plan {

void planPass(Context& context, const ir::Stmt& stmt);

}  // namespace pipec::plan
