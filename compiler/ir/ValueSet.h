// A set of values that allocates no node for each, for code that visits the whole program. It has no order.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

#include "compiler/ir/Value.h"

namespace pipec::ir {

class ValueSet {
 public:
  ValueSet() = default;
  explicit ValueSet(const Values& values) { add(values); }

  /// Whether it was new.
  bool add(Value value) { return ids_.insert(value.id).second; }
  void add(const Values& values) {
    for (const Value value : values) add(value);
  }
  /// Whether it was there.
  bool remove(Value value) { return ids_.erase(value.id); }

  bool has(Value value) const { return ids_.contains(value.id); }
  bool hasAnyOf(const Values& values) const {
    return std::ranges::any_of(values, [&](Value value) { return has(value); });
  }

 private:
  llvm::SmallDenseSet<uint32_t, 16> ids_;
};

}  // namespace pipec::ir
