#pragma once

#include <string_view>

#include "runtime/values/Type.h"
#include "tools/data/json/JsonText.h"

namespace pipec::data {

/// Whole numbers are `i64`, and others `f64`, as are any with gaps. An array whose items share no type is a tuple.
/// Throws `rt::Error::Kind::Call` if the text is not JSON or no type fits it.
rt::Type inferJsonType(std::string_view text, JsonForm form = JsonForm::Value);

}  // namespace pipec::data
