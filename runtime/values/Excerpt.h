// The one layout of a message about a place in a script, whether the compiler or a run reports it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pipec {

/// In UTF-8 text.
uint32_t countCharacters(std::string_view text);

/// `file:line:column: severity: message`, the source line, and a caret with an underline, with no final newline.
/// `column` counts characters from 1, and `width` characters too. A very long line is cut down to the part marked.
std::string formatExcerpt(std::string_view file, uint32_t line, uint32_t column, uint32_t width,
                          std::string_view sourceLine, std::string_view severity, std::string_view message);

/// Stands for the whole line in `formatExcerpt`, and is short however long that is.
std::string shownPartOf(std::string_view sourceLine, uint32_t column);

}  // namespace pipec
