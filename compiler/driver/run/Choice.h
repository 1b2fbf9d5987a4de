// Choosing the inputs that a script takes in chunks, for streaming and for Dask alike.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace pipec::driver {

/// Why a script cannot run in chunks.
struct Obstacle {
  std::string message;
  bool isExcerpt = false;  ///< Whether it is the compiler's, with a place in the script. Otherwise it is a clause.
};

/// Positions among the array inputs, the largest first.
using Choice = std::vector<size_t>;

/// Only the compiler knows which inputs are zipped and which are looked up, so it is offered several choices, from the
/// one that splits most. Those after the first must be `worthTrying`. `attempt` takes a choice by giving no obstacle,
/// and may also refuse it by the compiler's own error. If none is taken, the result says why.
std::optional<Obstacle> chooseSplit(std::span<const size_t> arrayBytes,
                                    const std::function<bool(const Choice&)>& worthTrying,
                                    const std::function<std::optional<Obstacle>(const Choice&)>& attempt);

}  // namespace pipec::driver
