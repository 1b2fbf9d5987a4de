// Indices as linear sums.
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

}  // namespace pipec::ir
