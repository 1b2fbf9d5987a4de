// What an integer's definition says of its value. This rules out most checks on lengths, and signs in divisions.
#pragma once

#include <cstdint>

#include "compiler/ir/Node.h"

namespace pipec::ir {

class Module;

/// The runtime refuses an input with more.
constexpr int64_t kMostStoredItems = int64_t{1} << 56;

/// The least and the most that a signed integer can be. Any other value has the widest bounds, which say nothing.
struct Bounds {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  static Bounds of(Type type);
  bool isNatural() const { return least >= 0; }
  bool operator==(const Bounds&) const = default;
};

constexpr Bounds kPositionBounds{0, INT64_MAX - 1};

/// Of one of the node's results, by position, which has that type.
Bounds resultBounds(const Module& module, const Node& node, size_t result, Type type);

}  // namespace pipec::ir
