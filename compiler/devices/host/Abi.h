// How generated host code and the devices that run it call each other.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/machine/Stopper.h"
#include "runtime/values/Type.h"

namespace pipec::host {

/// One block of a CPU kernel. Blocks start in increasing order, so a block may wait for an earlier one.
using CpuKernel = void (*)(const Word* arguments, int64_t block, int64_t blocks);

/// What a simulated GPU thread knows about itself.
struct SimThread {
  uint32_t thread;
  /// A resident kernel changes these three while it runs another.
  uint32_t block;
  uint32_t blocks;
  uint32_t barrierThreads;  ///< How many meet at a barrier, or zero for all.
  std::byte* shared;        ///< The block's shared memory, 16-byte aligned.
  int64_t cycles = 0;
};

using SimKernel = void (*)(const Word* arguments, SimThread* self);

/// A kernel's first argument is the address of the frame, which starts with the failure slot.
inline bool isInterrupted(Word frame) {
  return std::atomic_ref(*reinterpret_cast<Word*>(frame)).load(std::memory_order_relaxed) == rt::kInterrupted;
}

constexpr uint32_t kMaxShuffleWords = 16;

extern "C" {

/// Called while a CPU block waits for another.
void pipecCpuPause();

/// Every thread of the block must call.
void pipecSimBarrier(SimThread* self);
/// Every thread of the warp must call. Replaces `count` words by those that `lane` (modulo 32) passed. With no words,
/// it only makes the warp meet.
void pipecSimShuffle(SimThread* self, uint32_t* words, uint32_t count, uint32_t lane);
/// Every thread of the warp must call. Bit n of the result is set if lane n passed a `vote` that is not zero.
uint32_t pipecSimBallot(SimThread* self, uint32_t vote);
/// Lets other warps and blocks run. Called by a thread, or all those of a warp, while waiting for another block.
void pipecSimPause(SimThread* self);
}

}  // namespace pipec::host
