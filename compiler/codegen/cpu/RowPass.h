// A pass over rows on the CPU. A block takes its share of the rows one by one, and sweeps each as it would a chunk.
#pragma once

#include "compiler/codegen/Serial.h"
#include "compiler/codegen/Tuning.h"

namespace pipec::codegen {

plan::LaunchShape emitCpuRowPass(Emitter& k, const ir::Module& module, const plan::Kernel& kernel,
                                 const Tuning& tuning);

}  // namespace pipec::codegen
