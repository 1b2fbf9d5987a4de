// Thirty-two simulated threads, and the collectives at which they meet.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/devices/host/Abi.h"
#include "compiler/devices/host/Mapping.h"
#include "compiler/devices/sim/Fiber.h"
#include "compiler/devices/sim/Random.h"

namespace pipec::host::sim {

constexpr uint32_t kWarpSize = 32;

/// What every thread of a launch runs.
struct Invocation {
  SimKernel kernel;
  const Word* arguments;
  Word frame = 0;  ///< The launch is abandoned once this says that it `isInterrupted`.
};

/// Why a lane, or a whole warp, stopped running.
enum class Stop : uint8_t { Shuffle, Ballot, Barrier, Pause, Exit };

struct alignas(64) Lane : SimThread, Fiber {
  const Invocation* invocation;
  Lane* next;  ///< Runs when this lane stops.
  uint32_t* words;
  uint32_t operand;  ///< A shuffle's source lane, or a ballot's vote and then its result.
  uint16_t wordCount;
  Stop stop;
};

class Warp {
 public:
  /// Maps the lanes' stacks, which then serve any number of starts.
  Warp();

  /// `first` describes lane 0.
  void start(const Invocation& invocation, const SimThread& first);

  /// Runs until the warp reaches a barrier, pauses or exits, or by chance until after a shuffle or a ballot.
  /// Throws `std::logic_error` if the lanes disagree on what to meet for.
  Stop run(Random& random);

  /// How many warps meet at the barrier that it has come to, or zero for all.
  uint32_t warpsAtBarrier() const { return lanes_[0].barrierThreads / kWarpSize; }

 private:
  Lane* chain(Random& random);
  Stop meet();
  [[noreturn]] void reportDivergence() const;
  void shuffle();
  void ballot();

  std::array<Lane, kWarpSize> lanes_{};
  Lane home_{};          ///< Ends the chain of lanes, and resumes the caller of `run`.
  bool paused_ = false;  ///< The lanes that did not pause are waiting for those that did.
  std::array<Mapping, kWarpSize> stacks_;
};

}  // namespace pipec::host::sim
