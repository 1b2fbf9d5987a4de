// UTF-8 a character at a time, where the library would throw on a bad one.
#pragma once

#include <utf8.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace pipec::utf8 {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool continues(char byte) { return (byte & 0xC0) == 0x80; }

struct Character {
  char32_t codePoint;
  size_t bytes;
};

/// The character that a non-empty text starts with, if it is well formed.
inline std::optional<Character> decode(std::string_view text) {
  const std::string_view longest = text.substr(0, 4);
  const auto* at = longest.begin();
  if (::utf8::find_invalid(at, longest.end()) == at) return std::nullopt;
  const char32_t codePoint = ::utf8::unchecked::next(at);
  return Character{codePoint, static_cast<size_t>(at - longest.begin())};
}

}  // namespace pipec::utf8
