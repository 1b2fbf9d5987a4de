// Every number that was chosen for speed. None changes a result, beyond the rounding of floats.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace pipec::codegen {

/// The GPU's were measured on an H100 with `tools/bench/run --tune`.
struct Tuning {
  // GPU passes without a scan.
  int64_t threads = 256;
  int64_t bytesPerThread = 64;
  int64_t tableBytesPerThread = 192;  ///< With a table for each warp, so few warps run that each needs more loads.
  int64_t reduceWaves = 1;            ///< As `plan::Shape::waves`, for passes that end with totals.
  int64_t tableWaves = 2;
  int64_t mapWaves = 1024;

  // GPU passes with a scan.
  int64_t scanThreads = 128;
  int64_t scanBytesPerThread = 328;  ///< Of registers that are held through a look-back.
  int64_t scanBlocks = 4;        ///< How many blocks must fit a multiprocessor, which limits registers; zero for any.
  int64_t scanRunBytes = 32;     ///< Of a lane's run, unless the pass stores densely.
  int64_t scanTileItems = 8192;  ///< A block with half as many or fewer gets twice the threads.
  int64_t pauseNanoseconds = 40;
  int64_t prefetchBytes = 8 << 20;  ///< How far ahead of its tile a block asks the cache for data.

  // GPU passes over rows.
  int64_t rowThreads = 128;
  int64_t rowBlocks = 8;  ///< As `scanBlocks`.
  int64_t rowWaves = 2;   ///< As in `RowGrain`.
  int64_t leastRowShareOfWaves = 4096;
  int64_t rowBytesPerThread = 64;  ///< In flight, while a whole warp has one row.
  int64_t teamDepth = 8;           ///< Loads in flight for each thread otherwise.
  int64_t teamItems = 16;          ///< A row gets more lanes rather than give one more items than this.
  int64_t leastRowShare = 1024;    ///< Of a warp, in items.
  int64_t longestUncutRow = 2048;

  // All GPU passes.
  int64_t atomicTableBytes = 32768;  ///< Shared memory for the slots of an `Accumulate` whose number is not known.
  int64_t maxItemsPerThread = 64;
  int64_t unrolledCost = 1600;  ///< The most instructions that unrolling a pass's body may add up to.

  // GPU sorts.
  int64_t radixLeastItems = 4096;      ///< About this many keys are left to a merge sort in one block.
  int64_t radixLargeBytes = 16 << 20;  ///< Arrays above this take the large tiles.
  int64_t radixThreads = 384;
  int64_t radixBytesPerThread = 64;
  int64_t radixLargeThreads = 768;
  int64_t radixLargeBytesPerThread = 192;
  int64_t radixWindow = 2;  ///< How many earlier tiles a look-back reads at once.
  int64_t mergeThreads = 512;
  int64_t mergeBytesPerThread = 92;
  int64_t mergeSearchingTiles = 2048;  ///< Up to this many tiles find their own splits, which saves a launch a round.
  int64_t rowSortThreads = 256;
  int64_t rowSortBytesPerThread = 68;
  int64_t rowSortWaves = 4;  ///< As `plan::Shape::waves`.

  // The CPU.
  int64_t chunk = 16384;      ///< A chunk stays in the cache between a scan's sweeps.
  int64_t loopingChunk = 64;  ///< For bodies with loops of their own.
  int64_t lanes = 128;        ///< Independent accumulators for each commutative reduction.

  /// The defaults with `name=value` overrides. Throws `std::invalid_argument` for a wrong one.
  static Tuning with(std::span<const std::string> overrides);
};

}  // namespace pipec::codegen
