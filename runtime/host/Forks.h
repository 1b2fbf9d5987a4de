// A forked child has the parent's memory but only one of its threads, so it must not inherit a lock that is held.
#pragma once

#include <atomic>
#include <cstdint>
#include <shared_mutex>

namespace pipec::rt {

/// Makes `fork` wait. For work that soon ends, and that takes other locks or leaves data half changed meanwhile.
[[nodiscard]] std::shared_lock<std::shared_mutex> delayForks();

/// Differs from that of every process that this one was forked from, and is never 0.
uint32_t processGeneration();

/// A mutex that a child finds unlocked. For work that may never end, and that can be abandoned at any point.
class ProcessMutex {
 public:
  void lock();
  void unlock();

 private:
  std::atomic<uint32_t> heldIn_ = 0;  ///< A generation.
};

}  // namespace pipec::rt
