#pragma once

#include <string_view>

#include "runtime/Value.h"

namespace pipec::data {

bool isJson(std::string_view text);

/// Throws `rt::Error::Kind::Call`, naming the place in the value, if the text is not JSON or does not fit the type.
rt::HostValue readJson(const rt::Type& type, std::string_view text);

}  // namespace pipec::data
