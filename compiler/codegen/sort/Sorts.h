// Plans a `Sort` and generates its kernels.
#pragma once

#include "compiler/codegen/Targets.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/plan/Context.h"

namespace pipec::codegen {

void planGpuSort(plan::Context& context, const ir::Stmt& sort, GpuMachine machine, backend::Unit& unit,
                 const Settings& settings);
void planCpuSort(plan::Context& context, const ir::Stmt& sort, backend::Unit& unit, const Settings& settings);

}  // namespace pipec::codegen
