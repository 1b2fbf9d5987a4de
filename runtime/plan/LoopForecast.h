// What holds in every round of a loop, whatever its kernels yield. With that, a resident kernel can be given all the
// memory that it will need, and the host can go on without waiting for it.
#pragma once

#include <functional>
#include <variant>

#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// What is known of the registers and the buffers at some point.
struct Facts {
  /// In rising order of doubt. The value of a `Lost` register is nowhere that the loop could read it.
  enum class Certainty : uint8_t { Constant, Varying, Lost };

  struct Number {
    int64_t value = 0;
    Certainty certainty = Certainty::Constant;
    bool operator==(const Number&) const = default;
  };

  struct Room {
    Number count;
    int64_t mostItems = 0;
    int64_t itemBytes = 0;
    bool mayBeAssigned = false;  ///< In the loop.
    bool operator==(const Room&) const = default;
  };

  std::vector<Number> registers;
  std::vector<Room> buffers;
  bool operator==(const Facts&) const = default;
};

struct LoopForecast {
  Facts end;
  int64_t largestColumn = 0;  ///< In bytes, of those that the loop makes.
  int64_t mostColumns = 0;    ///< Of those, at one time.
  int64_t mostBlocks = 1;     ///< Of a launch.
};

/// Why a loop needs the host: the words that follow "a loop that".
using Obstacle = const char*;

/// For a loop that has a resident kernel, in a run without `Patience`.
std::variant<LoopForecast, Obstacle> forecast(const Plan& plan, const Loop& loop, Facts start,
                                              const std::function<int64_t(uint32_t kernel)>& residency);

}  // namespace pipec::rt
