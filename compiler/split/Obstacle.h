// Why a script cannot be split.
#pragma once

#include <exception>

#include "compiler/ir/Node.h"

namespace pipec::split {

/// Its text completes "because".
class Obstacle : public std::exception {
 public:
  Obstacle(ir::Origin origin, const char* reason) : origin_(origin), reason_(reason) {}

  ir::Origin origin() const { return origin_; }
  const char* what() const noexcept override { return reason_; }

 private:
  ir::Origin origin_;
  const char* reason_;
};

inline constexpr const char* kSorts = "a sort needs all the items at once";
inline constexpr const char* kGathers = "it reads items at other positions than its own";
inline constexpr const char* kScatters = "it writes items at other positions than its own";
inline constexpr const char* kLoops = "a loop over the items, or around a stage, needs them all at hand";
inline constexpr const char* kSweepsTwice = "it needs a result that is known only after the last chunk";
inline constexpr const char* kNeedsAll = "it needs the whole array at once";
inline constexpr const char* kNeedsRows = "the rows of its groups are needed for more than reductions";
inline constexpr const char* kPrints = "only a named output can be given chunk by chunk";
inline constexpr const char* kMixedOutput = "only some fields of the output come chunk by chunk; make it two outputs";

}  // namespace pipec::split
