#pragma once

#include <exception>
#include <string_view>

#include "runtime/values/Value.h"
#include "tools/data/json/JsonText.h"

namespace pipec::data {

bool isJson(std::string_view text);

/// Whether a string stands for a float that JSON has no number for.
inline bool isNonFiniteName(std::string_view text) { return text == "nan" || text == "inf" || text == "-inf"; }

/// Reports the JSON library's error as an `rt::Error::Kind::Call`.
[[noreturn]] void refuseJson(const std::exception& error, const JsonText& text);

/// Throws `rt::Error::Kind::Call`, naming the place in the value, if the text is not JSON or does not fit the type.
/// Lines are read from the offset `start` on.
rt::HostValue readJson(const rt::Type& type, std::string_view text, JsonForm form = JsonForm::Value, size_t start = 0);

}  // namespace pipec::data
