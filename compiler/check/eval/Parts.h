// Reading and replacing the part of a value that some indices and fields lead to.
#pragma once

#include <span>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// `.field`, or without a name, `[index]`.
struct Step {
  Range range;
  std::string_view field;
  Value index = {};
};

/// `array[index]`.
Value subscript(Context& cx, const Value& array, const Value& index);

Value partOf(Context& cx, Value whole, std::span<const Step> path);

/// Has the type of `whole`. An item of a stored array is written into its buffers, which later steps do in place if
/// nothing else reads those.
Value withPart(Context& cx, const Value& whole, std::span<const Step> path, const Value& part);

}  // namespace pipec::checker
