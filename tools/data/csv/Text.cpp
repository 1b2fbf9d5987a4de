#include "tools/data/csv/Text.h"

#include <algorithm>

#include "tools/data/csv/Scalars.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr std::string_view kFormulaStarts = "=+-@";
/// Every separator is here, since a spreadsheet may split at another than ours.
constexpr std::string_view kNeedQuotes = ",;\t|\"\r\n";
constexpr std::string_view kMonths[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};

/// As `007`, `1e5`, `5%`, `1/2`, `9:30 am` and `SEPT2` do.
bool resemblesNumberOrDate(std::string_view text) {
  if (std::ranges::none_of(text, isDigit)) return false;
  std::string letters = lowerCase(text);
  std::erase_if(letters, [](char letter) { return !isLetter(letter); });
  if (letters.empty() || letters == "am" || letters == "pm") return true;
  if (letters == "e") return isNumber(trim(text));
  return monthNamed(letters) > 0;
}

/// Signs alone, as in `-` and `--`, leave nothing to run, and `-2.5` is a number.
bool isFormula(std::string_view text) {
  if (kFormulaStarts.find(text[0]) == std::string_view::npos) return false;
  const bool isSignedNumber = text.find_first_not_of("0123456789.,eE+-") == std::string_view::npos && isNumber(text);
  return !isSignedNumber && text.find_first_not_of(kFormulaStarts) != std::string_view::npos;
}

/// Looks past apostrophes, so that text which has its own gets one more and the reader may always take one off.
bool needsApostrophe(std::string_view text, CsvGuard guard) {
  text.remove_prefix(std::min(text.find_first_not_of("' \t\r\n"), text.size()));
  if (text.empty()) return false;
  return isFormula(text) || (guard == CsvGuard::All && (isTruthValue(trim(text)) || resemblesNumberOrDate(text)));
}

}  // namespace

int monthNamed(std::string_view name) {
  const auto* month = std::ranges::find_if(kMonths, [&](auto full) { return full.starts_with(name); });
  return name.size() >= 3 && month != std::end(kMonths) ? static_cast<int>(month - kMonths) + 1 : 0;
}

void appendTextCell(std::string& row, std::string_view text, char separator, CsvGuard guard) {
  const bool guarded = needsApostrophe(text, guard);
  const bool wouldSplit = text.find_first_of(kNeedQuotes) != text.npos || text.find(separator) != text.npos;
  if (!guarded && !wouldSplit && !isMissing(text) && trim(text) == text) {
    row += text;
    return;
  }
  row += guarded ? "\"'" : "\"";
  for (char letter : text) row.append(letter == '"' ? 2 : 1, letter);
  row += '"';
}

Cell unguarded(Cell cell, CsvGuard guard) {
  if (cell.quoted && cell.raw.starts_with('\'') && needsApostrophe(cell.raw, guard)) cell.raw.remove_prefix(1);
  return cell;
}

}  // namespace pipec::data::csv
