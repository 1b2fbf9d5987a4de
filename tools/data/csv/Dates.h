// Dates and times as they are written in different countries.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/values/Type.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

/// How the dates of one column are written.
struct DateStyle {
  std::optional<DateOrder> order;
  bool isChosen = false;  ///< By the user. Only then may a year have two digits, which could be a day's.
};

/// Reads ISO 8601, `2024/1/5`, `5.1.2024`, `1/5/2024`, `5 Jan 2024` and `January 5, 2024`, each perhaps with a clock of
/// 24 or 12 hours. Gives nothing if the result depends on an order that the style lacks.
std::optional<Word> readTime(Time time, std::string_view text, DateStyle style);

}  // namespace pipec::data::csv
