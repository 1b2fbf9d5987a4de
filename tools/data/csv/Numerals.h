// Numbers as they are written in different countries.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pipec::data::csv {

/// How the numbers of one column are written.
struct Numerals {
  char decimalMark = '.';
  /// Whether the evidence is enough to take the other mark for a thousands separator in a number like `1,234`.
  bool certain = false;
};

constexpr char otherMark(char mark) { return mark == '.' ? ',' : '.'; }

/// In the form that `parseNumber` takes, if `text` is a number with that decimal mark. Its digits may be grouped in
/// threes, by the other mark, spaces or apostrophes.
std::optional<std::string> plainDecimal(std::string_view text, char decimalMark);

/// The decimal mark, if `text` is a number with one and not with the other.
std::optional<char> markShownBy(std::string_view text);

}  // namespace pipec::data::csv
