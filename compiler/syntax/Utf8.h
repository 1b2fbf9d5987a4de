// The little that scripts need of UTF-8.
#pragma once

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
std::optional<Character> decode(std::string_view text);

}  // namespace pipec::utf8
