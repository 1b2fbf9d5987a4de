// Comparing whole values, and choosing between them.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// The two differ only in floats: in key order, NaNs equal each other and follow every number.
enum class Order : uint8_t { Ieee, Key };

/// The two in their common type, except that an integer which meets a float stays as it is.
Values meetToCompare(Context& cx, const Value& a, const Value& b);

// Integers and floats compare by their exact values. Tuples, records and arrays compare lexicographically.
ir::Value isEqual(Context& cx, Order order, const Value& a, const Value& b);
ir::Value isLess(Context& cx, Order order, const Value& a, const Value& b);
ir::Value isLessOrEqual(Context& cx, Order order, const Value& a, const Value& b);

/// One of two values in their common type, without a branch.
Value choose(Context& cx, ir::Value condition, const Value& then, const Value& otherwise);

}  // namespace pipec::checker
