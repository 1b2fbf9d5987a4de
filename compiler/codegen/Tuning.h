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
  int64_t reduceWaves = 1;  ///< As `plan::Shape::waves`, for passes that end with totals.
  int64_t mapWaves = 1024;

  // GPU passes with a scan.
  int64_t scanThreads = 256;
  int64_t scanBytesPerThread = 128;
  int64_t scanBlocks = 0;  ///< How many blocks must fit a multiprocessor, which limits registers; zero for any.
  int64_t pauseNanoseconds = 100;

  int64_t prefetchWaves = 0;  ///< How far ahead of its tile a block asks the cache for data, in percent of all blocks.

  // All GPU passes.
  int64_t atomicTableBytes = 32768;  ///< Shared memory for the slots of an `Accumulate` whose number is not known.
  int64_t maxItemsPerThread = 64;
  int64_t unrolledCost = 1600;  ///< The most instructions that unrolling a pass's body may add up to.

  // GPU sorts.
  int64_t radixThreads = 384;
  int64_t radixBytesPerThread = 96;
  int64_t radixBlocks = 0;  ///< As `scanBlocks`.
  int64_t mergeThreads = 256;
  int64_t mergeBytesPerThread = 68;

  // The CPU.
  int64_t chunk = 16384;      ///< A chunk stays in the cache between a scan's sweeps.
  int64_t loopingChunk = 64;  ///< For bodies with loops of their own.
  int64_t lanes = 128;        ///< Independent accumulators for each commutative reduction.

  /// The defaults with `name=value` overrides. Throws `std::invalid_argument` for a wrong one.
  static Tuning with(std::span<const std::string> overrides);
};

}  // namespace pipec::codegen
