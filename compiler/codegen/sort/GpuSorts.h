// The GPU's sorts, which the simulator runs too.
#pragma once

#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

/// What one block holds at a time.
struct TileShape {
  int64_t threads;
  int64_t itemsPerThread;

  int64_t items() const { return threads * itemsPerThread; }
};

/// Whether a block has room for as many items as it needs threads.
bool fitsRadixSort(const SortJob& job);
void planGpuRadixSort(const SortJob& job, GpuMachine machine);

/// No larger than it takes to hold `enough` items.
TileShape mergeTile(const SortJob& job, int64_t enough);
/// Fills the result with the input's tiles, each sorted by itself.
void planTileSort(const SortJob& job, GpuMachine machine, TileShape tile);
/// Merges the result's sorted tiles, of which there must be several.
void planTileMerges(const SortJob& job, GpuMachine machine, TileShape tile);
/// Fills the result with the merge of the two inputs.
void planGpuMerge(const SortJob& job, GpuMachine machine, TileShape tile);

}  // namespace pipec::codegen
