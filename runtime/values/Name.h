#pragma once

#include <string_view>

namespace pipec::rt {

/// Whether a script could give a port or a field this name, which then needs no escapes in JSON, C or Python.
inline bool isName(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return !text.empty() && text.find_first_not_of(kLetters) == std::string_view::npos;
}

}  // namespace pipec::rt
