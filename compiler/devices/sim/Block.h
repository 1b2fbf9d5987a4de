// The warps of one simulated block, their barrier and their shared memory.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/devices/host/Mapping.h"
#include "compiler/devices/sim/Random.h"
#include "compiler/devices/sim/Warp.h"
#include "runtime/plan/Plan.h"

namespace pipec::host::sim {

/// Room for one resident block, reused by block after block and launch after launch.
class alignas(64) Block {
 public:
  enum class State : uint8_t { Running, Paused, Finished };

  /// Makes room for the kernel's threads and shared memory.
  void fit(const rt::Kernel& kernel);
  void start(const Invocation& invocation, uint32_t index, uint32_t blocks);

  /// Runs warps in a random order, until one pauses or all have exited, or by chance for a shorter while.
  /// Throws `std::logic_error` if the threads disagree on a collective.
  State run(Random& random);

  /// Whether, since the last call, no warp reached a barrier or exited, and every warp that can run paused.
  bool takeStalled();

 private:
  uint32_t chooseWarp(Random& random) const;
  void openBarrier();
  uint32_t allWarps() const { return UINT32_MAX >> (32 - warpCount_); }

  std::vector<std::unique_ptr<Warp>> warps_;
  Mapping shared_;
  uint32_t warpCount_ = 0;
  uint32_t sharedBytes_ = 0;
  uint32_t index_ = 0;
  bool advanced_ = false;

  // One bit for each warp. Those that are neither runnable nor exited are at the barrier.
  uint32_t runnable_ = 0;
  uint32_t exited_ = 0;
  uint32_t paused_ = 0;
  uint32_t early_ = 0;  ///< At a barrier for only the first warps.
};

}  // namespace pipec::host::sim
