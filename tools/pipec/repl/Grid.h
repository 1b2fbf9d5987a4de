// Cells of text in aligned columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pipec::cli {

using Cells = std::vector<std::string>;

constexpr std::string_view kGap = "...";

/// That of the terminal on standard output, or else what `COLUMNS` says.
std::optional<size_t> screenWidth();

/// Whole lines. Numeric columns are flush right. Those in the middle give way to a gap if the screen is too narrow.
std::string aligned(std::vector<Cells> rows, std::vector<bool> isNumeric);

/// With a gap in place of what the screen has no room for, beside `taken` other characters.
std::string cutToScreen(const std::string& ascii, size_t taken);

}  // namespace pipec::cli
