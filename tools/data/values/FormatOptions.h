// What the user chooses about how files are read and written.
#pragma once

#include <cstdint>

namespace pipec::data {

/// Which text in a table gets an apostrophe before it when it is written, and so loses one when it is read.
enum class CsvGuard : uint8_t {
  Formulas,  ///< What a spreadsheet would run.
  All,       ///< Also what it would take for a number, a date or a truth value.
};

struct FormatOptions {
  CsvGuard guard = CsvGuard::Formulas;
};

}  // namespace pipec::data
