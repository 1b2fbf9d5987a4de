#pragma once

#include <optional>
#include <string_view>

#include "runtime/values/Type.h"

namespace pipec::data {

/// The value in `type` of a well-formed decimal like `-12.5e3`, or nothing if it does not fit. An integer type takes
/// only whole numbers, exactly; a float type rounds once, and refuses what would round to infinity.
std::optional<Word> parseNumber(Scalar type, std::string_view decimal);

}  // namespace pipec::data
