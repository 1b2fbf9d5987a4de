// A kernel that runs the rounds of one of the plan's loops, with copies of the kernels that they launch.
#pragma once

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "runtime/plan/Plan.h"

namespace pipec::codegen {

/// Nothing if the loop never waits, if each round needs the host in any case, or if its code is too large to copy.
/// Otherwise it sets the loop's `copiedKernels`.
std::optional<rt::Kernel> emitResidentKernel(GpuMachine machine, backend::Unit& unit, const rt::Plan& plan,
                                             rt::Loop& loop, const Tuning& tuning);

}  // namespace pipec::codegen
