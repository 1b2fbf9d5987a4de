// Taking typed lines apart.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace pipec::cli {

constexpr std::string_view kSpaces = " \t\r\n";

inline bool isNameCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

inline std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// Removes the first word, and the spaces around it.
inline std::string_view takeWord(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
  text = trim(text.substr(word.size()));
  return word;
}

/// Removes the first line and its end.
inline std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline std::string_view leadingName(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isNameCharacter)};
}

inline std::string_view trailingName(std::string_view text) {
  return {std::find_if_not(text.rbegin(), text.rend(), isNameCharacter).base(), text.end()};
}

}  // namespace pipec::cli
