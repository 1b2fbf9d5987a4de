// All that is known of how large an integer can be, from its definition alone.
//
// Every signed integer has constant `Bounds`. They rule out most checks on lengths and signs in divisions, and say
// which loops are short. Where a constant says too little, a `Ceiling` bounds a length by other values.
#pragma once

#include <cstdint>
#include <optional>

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

/// An operation whose result never falls as `left` or `right` rises, so that on upper bounds of both it gives one.
struct Ceiling {
  Op op;  ///< `Add`, `FloorDiv` by a positive constant, `Min`, `Max` or `Select`.
  Value left, right;
  Value condition = {};  ///< Of a `Select`.
  bool mayWrap = false;  ///< Whether it holds only if both are lengths that fit in memory.
};

/// That of a length's definition, if it is such an operation.
std::optional<Ceiling> ceilingOf(const Module& module, Value length);

}  // namespace pipec::ir
