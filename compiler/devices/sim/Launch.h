// One simulated launch: starts its blocks, and interleaves those that are resident.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "compiler/devices/sim/Block.h"
#include "compiler/devices/sim/Random.h"
#include "compiler/devices/sim/Watchdog.h"

namespace pipec::host::sim {

class Launch {
 public:
  Launch(const Invocation& invocation, uint32_t blocks, uint64_t seed);

  /// `slots` already fit the kernel. A short launch stays on this thread, so the seed decides all that happens in it;
  /// a long one spreads its slots over the thread pool. Throws `std::logic_error` if the kernel breaks a rule.
  void run(std::span<Block> slots);

 private:
  using Clock = std::chrono::steady_clock;

  struct alignas(64) Worker {
    size_t id;
    Random random;
    std::vector<Block*> resident = {};
    uint64_t pauses = 0;
    uint64_t pausesInARow = 0;
    std::exception_ptr failure = nullptr;
  };

  bool isAbandoned() const;
  bool startNextBlock(Block& slot);
  void spread(std::span<Block* const> resident);
  void work(Worker& worker, Clock::time_point deadline);
  void takeTurn(Worker& worker);
  void notePause(Worker& worker);

  Invocation invocation_;
  uint32_t blocks_;
  Random random_;
  /// A GPU promises no order, so the nth block to start is `(firstBlock_ + n * blockStep_) % blocks_`.
  uint64_t firstBlock_;
  uint64_t blockStep_;
  std::atomic<bool> failed_ = false;
  alignas(64) std::atomic<uint64_t> started_ = 0;
  Watchdog watchdog_;
};

}  // namespace pipec::host::sim
