#include "tools/data/csv/Scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "tools/data/csv/PlainNumber.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/Number.h"

namespace pipec::data::csv {
namespace {

/// An infinity or a NaN in any of C's spellings.
std::optional<Word> readNonFinite(Scalar type, std::string_view text) {
  if (text.empty()) return encodeFloat(type, NAN);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || std::isfinite(value)) return std::nullopt;
  return encodeFloat(type, value);
}

std::optional<Word> readPlain(Scalar type, std::string_view text, char decimalMark) {
  if (text.empty() || !PlainNumber::exists(type)) return std::nullopt;
  Word word = 0;
  const char* end = text.data() + text.size();
  return PlainNumber(type, decimalMark).read(text.data(), end, word) == end ? std::optional(word) : std::nullopt;
}

std::optional<Word> readBool(std::string_view text) {
  std::string lower = lowerCase(text);
  if (lower == "true" || lower == "1") return 1;
  if (lower == "false" || lower == "0") return 0;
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

}  // namespace

std::optional<Word> readScalar(Scalar type, std::string_view text, Numerals numerals) {
  if (std::optional<Word> word = readPlain(type, text, numerals.decimalMark)) return word;
  return readAnyForm(type, text, numerals);
}

std::string explainUnreadable(Scalar type, std::string_view text, Numerals numerals) {
  if (text.empty()) return fmt::format("expected `{}`, found an empty cell, which only a float may be", nameOf(type));
  std::optional<std::string> own = plainDecimal(text, numerals.decimalMark);
  std::optional<std::string> other = plainDecimal(text, otherMark(numerals.decimalMark));
  if (type == Scalar::Bool || (!own && !other)) return fmt::format("expected `{}`, found {}", nameOf(type), cite(text));
  if (!own) {
    return fmt::format("{} does not suit the decimal {} of the numbers around it", cite(text),
                       numerals.decimalMark == '.' ? "points" : "commas");
  }
  if (!isAmbiguous(text, numerals)) return fmt::format("{} does not fit `{}`", cite(text), nameOf(type));
  return fmt::format("{} is ambiguous: drop the separator if it means {}, or add a last 0 if it means {}", cite(text),
                     *own, *other);
}

bool isNumber(std::string_view text) {
  if (text.empty()) return false;
  return readScalar(Scalar::F64, text, {'.', true}) || readScalar(Scalar::F64, text, {',', true});
}

bool isTruthValue(std::string_view text) { return text.size() > 1 && isLetter(text[0]) && readBool(text); }

void appendScalar(std::string& text, Scalar type, Word word) {
  if (isFloat(type) && std::isnan(decodeFloat(type, word))) {
    text += "nan";  // Other programs read no sign or fraction, and would take the column for text.
  } else if (type == Scalar::F64) {
    appendFloat(text, std::bit_cast<double>(word));
  } else if (type == Scalar::F32) {
    appendFloat(text, std::bit_cast<float>(static_cast<uint32_t>(word)));
  } else {
    text += formatWord(type, word);
  }
}

}  // namespace pipec::data::csv
