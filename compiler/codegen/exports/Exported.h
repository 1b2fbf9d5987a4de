// The code of an exported function. What would be a script's kernels are steps that its threads take together.
#pragma once

#include "compiler/codegen/exports/Holdings.h"
#include "compiler/ir/Export.h"

namespace pipec::codegen {

/// What a thread has of a value of that type, in order. An array gives its own items' first field, then their second.
std::vector<Scalar> heldScalarsOf(const rt::Type& type, int64_t threads);

/// Every thread must call, with what it holds of all the arguments, and gets what it holds of the result. The module
/// must be optimised. Ends with a barrier if it has used shared memory. May throw `NotExportable`.
Values runExported(GpuEmitter& k, const ir::Export& function, const Values& arguments);

/// Adds it to a GPU's unit as a device function, as `GpuKernelOptions::resultWords` says. Gives its bytes of shared
/// memory.
uint32_t emitExported(backend::Unit& unit, const ir::Export& function, const std::string& name, bool contract);

}  // namespace pipec::codegen
