#include "tools/data/csv/Scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/values/Calendar.h"
#include "tools/data/csv/Plain.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/Number.h"

namespace pipec::data::csv {
namespace {

constexpr std::string_view kMissing[] = {"",     "NA",   "N/A", "n/a", "#N/A", "<NA>", "NULL",
                                         "null", "None", "\\N", "NaN", "nan",  "NaT"};

constexpr std::pair<std::string_view, std::string_view> kTruthValues[] = {
    {"true", "false"}, {"1", "0"}, {"t", "f"}, {"yes", "no"}, {"y", "n"}};

/// An infinity or a NaN in any of C's spellings.
std::optional<Word> readNonFinite(Scalar type, std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || std::isfinite(value)) return std::nullopt;
  return encodeFloat(type, value);
}

std::optional<Word> readBool(std::string_view text) {
  std::string lower = lowerCase(text);
  for (const auto& [yes, no] : kTruthValues) {
    if (lower == yes || lower == no) return lower == yes;
  }
  return std::nullopt;
}

bool isAmbiguous(std::string_view text, Numerals numerals) {
  char other = otherMark(numerals.decimalMark);
  return !numerals.certain && text.find(other) != std::string_view::npos && plainDecimal(text, other);
}

std::optional<Word> readAnyForm(Scalar type, std::string_view text, Numerals numerals) {
  if (type == Scalar::Bool) return readBool(text);
  std::optional<std::string> decimal = plainDecimal(text, numerals.decimalMark);
  if (!decimal) return isFloat(type) ? readNonFinite(type, text) : std::nullopt;
  return isAmbiguous(text, numerals) ? std::nullopt : parseNumber(type, *decimal);
}

template <typename Float>
void appendFloat(std::string& text, Float value) {
  char buffer[32];
  std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  text += digits;
  // Whoever infers types should find a float.
  if (std::ranges::all_of(digits, [](char letter) { return isDigit(letter) || letter == '-'; })) text += ".0";
}

std::string explainTime(const rt::Type& type, std::string_view text, DateStyle style) {
  const std::optional<Word> day = readTime(type.time, text, {DateOrder::DayFirst, true});
  const std::optional<Word> month = readTime(type.time, text, {DateOrder::MonthFirst, true});
  if (!day && !month) return fmt::format("expected `{}`, found {}", toString(type), cite(text));
  if (style.order) {
    return fmt::format("{} does not have the {} first, as the dates around it do", cite(text),
                       style.order == DateOrder::DayFirst ? "day" : "month");
  }
  const auto show = [&](std::optional<Word> word) { return word ? formatTime(type.time, *word) : "no date"; };
  if (day == month)
    return fmt::format("{} has a year of two digits: it is {} with --csv-dates day-first", cite(text), show(day));
  return fmt::format("{} is ambiguous: it is {} with --csv-dates day-first, and {} with --csv-dates month-first",
                     cite(text), show(day), show(month));
}

}  // namespace

std::optional<Word> readScalar(const rt::Type& type, std::string_view text, const Style& style) {
  if (text.empty()) return std::nullopt;
  if (type.isTime()) return readTime(type.time, text, style.dates);
  if (std::optional<Word> word = readPlain(type.scalar, text, style.numerals.decimalMark)) return word;
  return readAnyForm(type.scalar, text, style.numerals);
}

std::string explainUnreadable(const rt::Type& type, std::string_view text, const Style& style) {
  if (type.isTime()) return explainTime(type, text, style.dates);
  const char mark = style.numerals.decimalMark;
  const auto named = [](char some) { return some == '.' ? "point" : "comma"; };
  const std::optional<std::string> own = plainDecimal(text, mark), other = plainDecimal(text, otherMark(mark));
  if (type.scalar == Scalar::Bool || (!own && !other)) {
    return fmt::format("expected `{}`, found {}", toString(type), cite(text));
  }
  if (!own) return fmt::format("{} does not suit the decimal {}s of the numbers around it", cite(text), named(mark));
  if (!isAmbiguous(text, style.numerals)) return fmt::format("{} does not fit `{}`", cite(text), toString(type));
  return fmt::format("{} is ambiguous: it is {} with --csv-decimal {}, and {} with --csv-decimal {}", cite(text), *own,
                     named(mark), *other, named(otherMark(mark)));
}

bool isMissing(std::string_view text) { return std::ranges::count(kMissing, text) > 0; }

bool isNumber(std::string_view text) {
  static const rt::Type kFloat{.scalar = Scalar::F64};
  return readScalar(kFloat, text, {{'.', true}}) || readScalar(kFloat, text, {{',', true}});
}

bool isTime(Time time, std::string_view text) {
  return readTime(time, text, {DateOrder::DayFirst}) || readTime(time, text, {DateOrder::MonthFirst});
}

bool isTruthValue(std::string_view text) {
  return text.size() >= kTruthValues[0].first.size() && text.size() <= kTruthValues[0].second.size() && readBool(text);
}

void appendScalar(std::string& text, const rt::Type& declared, Word word) {
  const Scalar type = declared.scalar;
  if (isFloat(type) && std::isnan(decodeFloat(type, word))) {
    text += "nan";  // Other programs read no sign or fraction, and would take the column for text.
  } else if (type == Scalar::F64) {
    appendFloat(text, std::bit_cast<double>(word));
  } else if (type == Scalar::F32) {
    appendFloat(text, std::bit_cast<float>(static_cast<uint32_t>(word)));
  } else {
    text += formatScalar(declared, word);
  }
}

}  // namespace pipec::data::csv
