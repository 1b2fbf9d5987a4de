// A warp stores the items of 32 uneven rows, which lie end to end in the result. Each lane holds one row's values. The
// lanes then take the items in turn, and each finds its item's row by a search among the lanes.
#pragma once

#include "compiler/codegen/RowShare.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// Every lane must call, with its own row. Those that are not `active` come last. A lane has `depth` items in flight.
void expandRows(GpuEmitter& k, const Prologue& prologue, const RowShare& share, Value row, Value active, int64_t depth);

}  // namespace pipec::codegen
