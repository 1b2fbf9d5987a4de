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

/// None if the items are too wide for a block to have a thread for each bin.
std::optional<TileShape> radixTile(const SortJob& job);
void planGpuRadixSort(const SortJob& job, GpuMachine machine, TileShape tile);

/// Smaller than usual if a constant bound allows.
TileShape mergeTile(const SortJob& job);
/// Fills the result with the input's tiles, each sorted by itself.
void planTileSort(const SortJob& job, GpuMachine machine, TileShape tile);
/// Merges the result's sorted tiles, of which there must be several.
void planTileMerges(const SortJob& job, GpuMachine machine, TileShape tile);

}  // namespace pipec::codegen
