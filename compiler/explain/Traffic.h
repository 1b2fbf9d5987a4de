// The memory that a pass, a sort or a claim touches.
#pragma once

#include "compiler/explain/Names.h"
#include "compiler/explain/Report.h"
#include "compiler/plan/Kernel.h"

namespace pipec::explain {

void addPassTraffic(Step& step, const ir::Module& module, const Names& names, const plan::Kernel& kernel);
/// That of one sweep; a sort makes several.
void addSortTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& sort);
void addClaimTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& claim);
void addLaunchTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& launch);

}  // namespace pipec::explain
