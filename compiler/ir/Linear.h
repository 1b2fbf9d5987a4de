// What indices and lengths look like as linear sums.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// `constant + factor * value + ...`, wrapping as `i64` arithmetic does.
struct Linear {
  std::map<Value, int64_t> factors;
  int64_t constant = 0;
};

/// Expands an `i64` through sums, differences and products with constants, but only where `expands` allows.
Linear linearize(const Module& module, Value value, const std::function<bool(Value)>& expands);

/// Whether the body of a map or a pass steps through some buffer, which then bounds its length.
bool walksBuffer(const Module& module, const Region& body);

/// Whether two lengths plainly differ by little, as those of `xs[0::4]` and `xs[1::4]` do.
bool similarLengths(const Module& module, Value a, Value b);

}  // namespace pipec::ir
