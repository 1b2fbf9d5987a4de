// A few lines can double the compiler's work sixty times, in more ways than could each have a limit. So the few places
// that all work passes through report it here. Work is counted and never timed, so every machine refuses the same.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>

namespace pipec::limits {

/// What things cost, roughly in proportion to the time that they take.
namespace cost {
inline constexpr int64_t kWord = 1;    ///< To compare, copy or multiply one.
inline constexpr int64_t kObject = 8;  ///< To make or copy a small one.
inline constexpr int64_t kStep = 32;   ///< To evaluate an expression. The unit that people see.
}  // namespace cost

/// Takes what its thread spends for as long as it lives.
class Budget {
 public:
  /// `refuse` is called when the steps have run out, and must throw.
  Budget(int64_t steps, std::function<void()> refuse);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

 private:
  friend void spend(int64_t cost, uint64_t times);

  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
  static constinit inline thread_local int64_t left = kUnlimited;

  [[gnu::cold]] static void runOut();

  std::function<void()> refuse_;
  Budget* outer_;
  int64_t leftOfOuter_;
};

/// Refuses nothing in a thread that has no budget.
inline void spend(int64_t cost, uint64_t times = 1) {
  Budget::left -= cost * static_cast<int64_t>(times);
  if (Budget::left < 0) Budget::runOut();
}

/// A member that makes each copy of its owner cost something.
struct Metered {
  Metered() = default;
  Metered(const Metered& /*other*/) { spend(cost::kObject); }
  Metered(Metered&&) = default;
  Metered& operator=(const Metered&) = default;
  Metered& operator=(Metered&&) = default;
};

}  // namespace pipec::limits
