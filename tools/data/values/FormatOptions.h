// What the user chooses about how files are read and written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pipec::data {

/// Which text in a table gets an apostrophe before it when it is written, and so loses one when it is read.
enum class CsvGuard : uint8_t {
  Formulas,  ///< What a spreadsheet would run.
  All,       ///< Also what it would take for a number, a date or a truth value.
};

enum class DateOrder : uint8_t { DayFirst, MonthFirst };

/// What is left open is found from the file, which is refused if it has two readings.
struct FormatOptions {
  CsvGuard guard = CsvGuard::Formulas;
  std::string encoding;  ///< Of text with no byte order mark, by `iconv`'s name. Empty for UTF-8.
  std::optional<bool> hasHeader;
  std::optional<bool> hasQuotes;  ///< If not, a quote is text like any other.
  std::optional<char> separator;  ///< A space stands for any run of blanks, and a line break for no separator.
  std::optional<char> decimalMark;
  std::optional<DateOrder> dateOrder;
  std::optional<bool> keepsBlankRows;
};

}  // namespace pipec::data
