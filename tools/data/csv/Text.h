// Text in cells. What is to be guarded from a spreadsheet is written after an apostrophe.
#pragma once

#include <string>
#include <string_view>

#include "tools/data/csv/Rows.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

/// From 1 to 12, for an English name in lower case or at least three letters of one. Otherwise 0.
int monthNamed(std::string_view name);

/// Appends the cell for `text`, in quotes if it needs them.
void appendTextCell(std::string& row, std::string_view text, char separator, CsvGuard guard);

/// Without an apostrophe that `appendTextCell` would have put there.
Cell unguarded(Cell cell, CsvGuard guard);

}  // namespace pipec::data::csv
