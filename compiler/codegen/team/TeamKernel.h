// The kernel of a pass that teams run.
#pragma once

#include "compiler/codegen/Serial.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/codegen/team/TeamSchedule.h"

namespace pipec::codegen {

plan::LaunchShape emitTeamKernel(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel,
                                 const TeamSchedule& schedule, const Tuning& tuning);

}  // namespace pipec::codegen
