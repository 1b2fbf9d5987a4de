// Sorts that keep rows apart.
#pragma once

#include "compiler/codegen/sort/GpuSorts.h"
#include "compiler/codegen/sort/RowPieces.h"

namespace pipec::codegen {

void planGpuRowSort(const SortJob& job, GpuMachine machine);
/// Merges the sorted pieces of each long row. A piece fills the tile.
void planGpuRowMerges(const RowPlan& plan, GpuMachine machine, TileShape tile);

void planCpuRowSort(const SortJob& job);

}  // namespace pipec::codegen
