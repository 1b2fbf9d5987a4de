// Scalars in cells, read and written so that every float but a NaN comes back bit for bit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/values/Type.h"
#include "tools/data/csv/Dates.h"
#include "tools/data/csv/Numerals.h"

namespace pipec::data::csv {

/// How the cells of one column are written.
struct Style {
  Numerals numerals;
  DateStyle dates;
};

// Here, `text` has no spaces around it.

/// Gives nothing for a missing value.
std::optional<Word> readScalar(const rt::Type& type, std::string_view text, const Style& style);

/// Why `readScalar` gave nothing, for a value that is not missing.
std::string explainUnreadable(const rt::Type& type, std::string_view text, const Style& style);

/// Whether `text` is empty, or what some program writes for a missing value.
bool isMissing(std::string_view text);

/// Whether `text` is a float with either decimal mark.
bool isNumber(std::string_view text);

/// Whether `text` is a `time` with the day or the month first.
bool isTime(Time time, std::string_view text);

/// Whether `text` is `true` or `false`, in any case.
bool isTruthValue(std::string_view text);

void appendScalar(std::string& text, const rt::Type& declared, Word word);

}  // namespace pipec::data::csv
