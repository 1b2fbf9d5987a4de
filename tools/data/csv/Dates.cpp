#include "tools/data/csv/Dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "runtime/values/Calendar.h"
#include "tools/data/csv/Rows.h"
#include "tools/data/csv/Text.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr int kYearDigits = 4;
/// As in POSIX, two digits stand for a year from this one on.
constexpr int kFirstShortYear = 1969;

/// A day, month or year.
struct Part {
  int number = 0;
  int digits = 0;  ///< 0 for the name of a month.
};

Part takePart(std::string_view& text) {
  Part part;
  const bool isName = !text.empty() && isLetter(text[0]);
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, isName ? isLetter : isDigit));
  text.remove_prefix(word.size());
  if (isName) return {monthNamed(lowerCase(word))};
  std::from_chars(word.data(), word.data() + word.size(), part.number);
  return {part.number, static_cast<int>(word.size())};
}

/// `9:30 PM` becomes ` 21:30`.
std::string plainClock(std::string_view clock) {
  if (clock.starts_with(',')) clock.remove_prefix(1);
  const std::string half = lowerCase(clock.substr(std::max<size_t>(clock.size(), 2) - 2));
  if (half != "am" && half != "pm") return std::string(clock);
  std::string_view rest = trim(clock.substr(0, clock.size() - 2));
  const int hour = takePart(rest).number;
  if (hour < 1 || hour > 12) return std::string(clock);
  return fmt::format(" {:02}{}", hour % 12 + (half == "pm" ? 12 : 0), rest);
}

std::optional<Word> readLocal(Time time, std::string_view text, DateStyle style) {
  Part parts[3];
  for (Part& part : parts) {
    if (&part != parts) text.remove_prefix(std::min(text.find_first_not_of("-/., "), text.size()));
    part = takePart(text);
  }
  const auto read = [&, clock = plainClock(text)](Part year, Part month, Part day) -> std::optional<Word> {
    const bool isShort = year.digits == 2 && style.isChosen;
    if ((year.digits != kYearDigits && !isShort) || month.digits > 2 || day.digits < 1 || day.digits > 2) return {};
    if (isShort) year.number += year.number < kFirstShortYear % 100 ? 2000 : 1900;
    return timeOf(time, year.number, month.number, day.number, clock);
  };
  const auto [first, second, third] = parts;
  if (first.digits == kYearDigits) return read(first, second, third);
  const std::optional<Word> dayFirst = read(third, second, first), monthFirst = read(third, first, second);
  const bool namesMonth = first.digits == 0 || second.digits == 0;
  if (style.order && !namesMonth) return style.order == DateOrder::DayFirst ? dayFirst : monthFirst;
  if (dayFirst && monthFirst && dayFirst != monthFirst) return std::nullopt;
  return dayFirst ? dayFirst : monthFirst;
}

}  // namespace

std::optional<Word> readTime(Time time, std::string_view text, DateStyle style) {
  const std::optional<Word> standard = parseTime(time, text);
  return standard ? standard : readLocal(time, text, style);
}

}  // namespace pipec::data::csv
