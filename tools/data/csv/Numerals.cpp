#include "tools/data/csv/Numerals.h"

#include <algorithm>

#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kGroupDigits = 3;
constexpr std::string_view kSeparators[] = {".", ",", " ", "'", "\u00A0", "\u2009", "\u202F", "\u2019"};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Moves the leading digits from `text` to `plain`, and counts them.
size_t moveDigits(std::string_view& text, std::string& plain) {
  size_t count = std::ranges::find_if_not(text, isDigit) - text.begin();
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

void moveSign(std::string_view& text, std::string& plain) {
  if (take(text, "-") || take(text, "\u2212")) {
    plain += '-';
  } else {
    take(text, "+");
  }
}

/// Returns false if a group after a separator is not whole.
bool moveGroups(std::string_view& text, std::string& plain, char decimalMark) {
  for (std::string_view separator : kSeparators) {
    if (separator[0] == decimalMark || !text.starts_with(separator)) continue;
    while (take(text, separator)) {
      if (moveDigits(text, plain) != kGroupDigits) return false;
    }
    break;
  }
  return true;
}

}  // namespace

std::optional<std::string> plainDecimal(std::string_view text, char decimalMark) {
  std::string plain;
  moveSign(text, plain);
  bool startsWithZero = text.starts_with('0');
  size_t digits = moveDigits(text, plain);
  bool mayBeGrouped = digits > 0 && digits <= kGroupDigits && !startsWithZero;
  if (mayBeGrouped && !moveGroups(text, plain, decimalMark)) return std::nullopt;
  if (take(text, {&decimalMark, 1})) digits += moveDigits(text, plain += '.');
  if (take(text, "e") || take(text, "E")) {
    moveSign(text, plain += 'e');
    if (moveDigits(text, plain) == 0) return std::nullopt;
  }
  return digits > 0 && text.empty() ? std::optional(plain) : std::nullopt;
}

std::optional<char> markShownBy(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return std::nullopt;
  bool withPoint = plainDecimal(text, '.').has_value();
  bool withComma = plainDecimal(text, ',').has_value();
  if (withPoint == withComma) return std::nullopt;
  return withPoint ? '.' : ',';
}

}  // namespace pipec::data::csv
