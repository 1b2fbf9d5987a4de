// The code generators. Each adds its kernels to a unit, which must outlive it, as must the module.
#pragma once

#include <memory>

#include "compiler/backend/Unit.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/plan/Kernel.h"

namespace pipec::codegen {

struct Settings {
  Tuning tuning;
  bool fastMath = false;
};

std::unique_ptr<plan::Target> makeGpuTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings);
/// The GPU's kernels, with their thread operations done by the simulator.
std::unique_ptr<plan::Target> makeSimTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings);
std::unique_ptr<plan::Target> makeCpuTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings);

}  // namespace pipec::codegen
