// Text in cells. What is to be guarded from a spreadsheet is written after an apostrophe.
#pragma once

#include <string>
#include <string_view>

#include "tools/data/csv/Rows.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

/// Appends the cell for `text`, in quotes if it needs them.
void appendTextCell(std::string& row, std::string_view text, CsvGuard guard);

/// Appends the text of `cell`, without an apostrophe that `appendTextCell` would have put there.
void appendCellText(host::Bytes& text, Cell cell, CsvGuard guard);

}  // namespace pipec::data::csv
