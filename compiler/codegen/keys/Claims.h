// Plans a `Claim` and generates its kernel.
#pragma once

#include "compiler/codegen/Targets.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/plan/Context.h"

namespace pipec::codegen {

void planGpuClaim(plan::Context& context, const ir::Stmt& claim, GpuMachine machine, backend::Unit& unit,
                  const Settings& settings);
void planCpuClaim(plan::Context& context, const ir::Stmt& claim, backend::Unit& unit, const Settings& settings);

}  // namespace pipec::codegen
