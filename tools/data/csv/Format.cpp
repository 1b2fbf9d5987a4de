#include "tools/data/csv/Format.h"

#include <algorithm>

#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledRows = 1000;

bool startsWithTwoNumbers(std::string_view date) {
  const std::string_view start = date.substr(0, 4);
  return !std::ranges::all_of(start, isDigit) && std::ranges::none_of(start, isLetter);
}

/// The first sign of its style that a column has shown.
struct Signs {
  std::optional<char> decimalMark;
  std::optional<DateOrder> dateOrder;
  bool isPlain = false;  ///< Whether its dates start with the year, or name the month.

  void add(const rt::Type& type, std::string_view text) {
    if (type.kind != rt::Type::Kind::Scalar || decimalMark || dateOrder || isPlain) return;
    if (!type.isTime()) {
      decimalMark = markShownBy(text);
      return;
    }
    isPlain = readTime(type.time, text, {}) && !startsWithTwoNumbers(text);
    const bool dayFirst = readTime(type.time, text, {DateOrder::DayFirst}).has_value();
    const bool monthFirst = readTime(type.time, text, {DateOrder::MonthFirst}).has_value();
    if (dayFirst != monthFirst) dateOrder = dayFirst ? DateOrder::DayFirst : DateOrder::MonthFirst;
  }
};

char customaryMark(char separator) { return separator == ';' ? ',' : '.'; }

bool bodyHas(const Format& format, char letter) {
  Sweep sweep(format.text.mapped);
  const std::string_view text = format.text.bytes;
  for (size_t offset = format.head.body; offset < text.size(); sweep.reach(offset += Sweep::kStepBytes)) {
    if (text.substr(offset, Sweep::kStepBytes).find(letter) != std::string_view::npos) return true;
  }
  return false;
}

/// Looking past the first rows costs a second pass, which is worth it only while what is open may matter.
std::vector<Signs> findSigns(const Format& format) {
  std::vector<Signs> signs(format.sources.size());
  const char unusual = otherMark(customaryMark(format.head.separator));
  bool seeksMark = !format.options.decimalMark && unusual != format.head.separator;
  bool seeksOrder = false;
  Sweep sweep(format.text.mapped);
  RowScanner scanner(format.text.bytes, format.head.separator, format.head.body, format.options);
  try {
    for (size_t row = 0; (row < kSampledRows || seeksMark || seeksOrder) && scanner.next(); ++row) {
      sweep.reach(scanner.offset());
      if (row == kSampledRows) seeksMark = seeksMark && bodyHas(format, unusual);
      seeksOrder = false;
      for (size_t i = 0; i < signs.size(); ++i) {
        const Source& source = format.sources[i];
        const rt::Type& type = format.typeOf(source);
        if (source.cell < scanner.cells().size()) signs[i].add(type, trim(scanner.cells()[source.cell].raw));
        seeksMark &= !signs[i].decimalMark;
        seeksOrder |= type.isTime() && !format.options.dateOrder && !signs[i].dateOrder && !signs[i].isPlain;
      }
    }
  } catch (const Flaw&) {
    // Parsing will report it, unless it finds an earlier one.
  }
  return signs;
}

/// What all the columns that show anything show.
template <typename Sign>
std::optional<Sign> agreed(const std::vector<Signs>& signs, std::optional<Sign> Signs::* member) {
  std::optional<Sign> common;
  for (const Signs& column : signs) {
    if (common && column.*member && common != column.*member) return std::nullopt;
    if (column.*member) common = column.*member;
  }
  return common;
}

}  // namespace

void chooseStyles(Format& format) {
  const std::vector<Signs> signs = findSigns(format);
  const std::optional<char> mark = agreed(signs, &Signs::decimalMark);
  const std::optional<DateOrder> order = agreed(signs, &Signs::dateOrder);
  const FormatOptions& chosen = format.options;
  for (size_t i = 0; i < signs.size(); ++i) {
    auto& [numerals, dates] = format.sources[i].style;
    const std::optional<char> own = chosen.decimalMark ? chosen.decimalMark : signs[i].decimalMark;
    numerals = {own.value_or(mark.value_or(customaryMark(format.head.separator))),
                own || (mark && isInteger(format.typeOf(format.sources[i]).scalar))};
    dates = chosen.dateOrder ? DateStyle{chosen.dateOrder, true}
                             : DateStyle{signs[i].dateOrder ? signs[i].dateOrder : order};
  }
}

bool mayBeMissing(const RowScanner& scanner, std::string_view text, const Head& head, const FormatOptions& options) {
  if (scanner.cells().size() < head.minCells) return false;
  if (options.keepsBlankRows) return *options.keepsBlankRows;
  if (head.minCells > 1) return head.onlyFloats;
  if (!scanner.cells()[0].raw.empty()) return false;
  // Empty lines at the end are too common to doubt. Of a longer run, only the last few need be looked at.
  constexpr size_t kLookedAhead = 256;
  return text.substr(scanner.offset(), kLookedAhead).find_first_not_of(" \t\r\n") != std::string_view::npos;
}

}  // namespace pipec::data::csv
