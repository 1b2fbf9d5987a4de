#include "tools/data/values/Number.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

namespace pipec::data {
namespace {

constexpr int64_t kMaxIntegerDigits = 20;

template <typename Float>
Float nearest(std::string_view decimal) {
  Float value = 0;
  fast_float::from_chars(decimal.data(), decimal.data() + decimal.size(), value);
  return value;
}

/// Of the two doubles around `decimal`, the odd one. Unlike the nearest, it is never a tie in a narrower type unless
/// the decimal is, so rounding it again gives what rounding once would.
double roundToOdd(const std::string& decimal) {
  std::fesetround(FE_DOWNWARD);
  double below = std::strtod(decimal.c_str(), nullptr);
  std::fesetround(FE_UPWARD);
  double above = std::strtod(decimal.c_str(), nullptr);
  std::fesetround(FE_TONEAREST);
  return std::bit_cast<Word>(below) % 2 == 1 ? below : above;
}

/// A double that rounds to the same 16-bit float as `decimal` does.
double standIn(std::string_view decimal) {
  // A tie between two 16-bit floats has none of these bits, so most numbers need no second, slower look.
  constexpr Word kFineBits = (Word{1} << 40) - 1;
  auto value = nearest<double>(decimal);
  return std::bit_cast<Word>(value) & kFineBits ? value : roundToOdd(std::string(decimal));
}

std::optional<Word> parseFloat(Scalar type, std::string_view decimal) {
  double value = type == Scalar::F64   ? nearest<double>(decimal)
                 : type == Scalar::F32 ? nearest<float>(decimal)
                                       : standIn(decimal);
  Word word = encodeFloat(type, value);
  return std::isinf(decodeFloat(type, word)) ? std::nullopt : std::optional(word);
}

/// Works on the digits, because no float holds every 64-bit integer.
std::optional<uint64_t> parseMagnitude(std::string_view decimal) {
  size_t mark = decimal.find_first_of("eE");
  std::string digits(decimal.substr(0, mark));
  int64_t exponent = 0;
  if (mark != std::string_view::npos) {
    exponent = std::clamp<int64_t>(std::strtoll(std::string(decimal.substr(mark + 1)).c_str(), nullptr, 10), INT32_MIN,
                                   INT32_MAX);
  }
  if (size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int64_t>(digits.size() - point);
  }
  for (; digits.ends_with('0'); digits.pop_back()) ++exponent;
  if (digits.empty()) return 0;
  if (exponent < 0 || exponent > kMaxIntegerDigits) return std::nullopt;
  digits.append(exponent, '0');
  uint64_t magnitude = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec != std::errc()) return std::nullopt;
  return magnitude;
}

std::optional<Word> parseInteger(Scalar type, std::string_view decimal) {
  bool negative = decimal.starts_with('-');
  std::optional<uint64_t> magnitude = parseMagnitude(decimal.substr(negative));
  if (!magnitude || *magnitude == 0) return magnitude;
  Word word = negative ? -*magnitude : *magnitude;
  bool readsAsNegative = isSigned(type) && static_cast<int64_t>(word) < 0;
  return wrapTo(type, word) == word && readsAsNegative == negative ? std::optional(word) : std::nullopt;
}

}  // namespace

std::optional<Word> parseNumber(Scalar type, std::string_view decimal) {
  if (type == Scalar::Bool) return std::nullopt;
  return isFloat(type) ? parseFloat(type, decimal) : parseInteger(type, decimal);
}

}  // namespace pipec::data
