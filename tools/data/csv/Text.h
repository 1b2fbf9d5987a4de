// Text in cells. What a spreadsheet would take for a formula, a number or a date is written after an apostrophe.
#pragma once

#include <string>
#include <string_view>

#include "tools/data/csv/Rows.h"

namespace pipec::data::csv {

/// Appends the cell for `text`, in quotes if it needs them.
void appendTextCell(std::string& row, std::string_view text);

/// Appends the text of `cell`, without an apostrophe that `appendTextCell` would have put there.
void appendCellText(std::string& text, Cell cell);

}  // namespace pipec::data::csv
