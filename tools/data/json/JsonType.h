#pragma once

#include <string_view>

#include "runtime/values/Type.h"

namespace pipec::data {

/// Whole numbers are `i64`, others `f64`, and an array whose items share no type is a tuple. Throws
/// `rt::Error::Kind::Call` if the text is not JSON or no type fits it.
rt::Type inferJsonType(std::string_view text);

}  // namespace pipec::data
