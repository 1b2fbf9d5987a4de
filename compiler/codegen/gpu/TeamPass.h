// A shared pass, run by teams of neighbouring lanes. Each team of a warp has a row of its own.
#pragma once

#include "compiler/codegen/RowShare.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// The whole warp must call, with one `team`, a `u32` power of two. Runs the part, and gives every lane its team's
/// totals, joined as `productOf` joins them. Which lane has which position never depends on alignment.
Values runInTeams(GpuEmitter& k, const Evaluator& row, const ir::Stmt& shared, RowShare::Part part, Value team,
                  const Tuning& tuning);

}  // namespace pipec::codegen
