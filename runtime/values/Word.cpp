// Scalars in words: wrapping, the four float formats, and printing.
#include "runtime/values/Word.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <utility>

namespace pipec {
namespace {

/// `f16` or `bf16`, which C++20 has no type for.
class NarrowFloat {
 public:
  explicit NarrowFloat(Scalar type)
      : fractionBits_(type == Scalar::F16 ? 10 : 7),
        minExponent_(type == Scalar::F16 ? -14 : -126),
        one_(Word{1} << fractionBits_),
        infinity_(kSign - one_) {}

  double decode(Word word) const {
    Word bits = word & (kSign - 1);
    double magnitude = std::numeric_limits<double>::quiet_NaN();
    if (bits == infinity_) magnitude = std::numeric_limits<double>::infinity();
    if (bits < infinity_) {
      int binade = std::max(static_cast<int>(bits >> fractionBits_) - 1, 0);
      magnitude = std::ldexp(static_cast<double>(bits - binade * one_), minExponent_ + binade - fractionBits_);
    }
    return word & kSign ? -magnitude : magnitude;
  }

  Word encode(double value) const {
    Word sign = std::signbit(value) ? kSign : 0;
    if (std::isnan(value)) return sign | infinity_ | one_ / 2;
    if (std::isinf(value)) return sign | infinity_;
    int exponent = value == 0 ? minExponent_ : std::max(std::ilogb(value), minExponent_);
    auto significand = static_cast<Word>(std::nearbyint(std::ldexp(std::fabs(value), fractionBits_ - exponent)));
    // The significand's leading bit carries into the exponent, which also serves subnormals and rounding upwards.
    return sign | std::min((exponent - minExponent_) * one_ + significand, infinity_);
  }

 private:
  static constexpr Word kSign = 0x8000;

  int fractionBits_;
  int minExponent_;
  Word one_;
  Word infinity_;
};

template <typename Float, typename... Precision>
std::string scientific(Float value, Precision... precision) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::scientific, precision...).ptr};
}

/// A number in scientific notation, and what that reads back as.
using Rounded = std::pair<std::string, double>;

/// A last digit of 9 stays, since the next number has fewer digits and was tried already.
std::string withLastDigit(std::string text, bool raised) {
  char& last = text[text.find('e') - 1];
  if (raised && last != '9') ++last;
  return text;
}

Rounded roundQuickly(double value, int precision, bool raised) {
  Rounded rounded{withLastDigit(scientific(value, precision), raised), 0};
  std::from_chars(rounded.first.data(), rounded.first.data() + rounded.first.size(), rounded.second);
  return rounded;
}

Rounded roundSlowly(double value, int precision, bool raised) {
  char text[40];
  std::snprintf(text, sizeof text, "%.*e", precision, value);
  Rounded rounded{withLastDigit(text, raised), 0};
  rounded.second = std::strtod(rounded.first.c_str(), nullptr);
  // The locale may have another decimal point.
  if (precision > 0) rounded.first.replace(1, rounded.first.find_first_of("0123456789", 1) - 1, ".");
  return rounded;
}

template <Rounded (*Round)(double, int, bool)>
std::string searchForShortest(Scalar type, double value) {
  for (int precision = 0;; ++precision) {
    // A power of two is nearer to its lower neighbour than to its upper one, so digits above it may serve where the
    // nearest do not.
    for (const bool raised : {false, true}) {
      auto [text, readBack] = Round(value, precision, raised);
      if (encodeFloat(type, readBack) == encodeFloat(type, value)) return text;
    }
  }
}

std::string shortestScientific(Scalar type, double value) {
  if (type == Scalar::F64) return scientific(value);
  if (type == Scalar::F32) return scientific(static_cast<float>(value));
  return searchForShortest<roundQuickly>(type, value);
}

// Drops the exponent from `1.25e+02` over the same range as Python does.
std::string positionalIfShort(const std::string& text) {
  size_t mark = text.find('e');
  int exponent = std::stoi(text.substr(mark + 1));
  if (exponent < -4 || exponent >= 16) return text;
  std::string digits = text.substr(0, mark);
  std::erase(digits, '.');
  if (exponent < 0) return "0." + std::string(-exponent - 1, '0') + digits;
  digits.resize(std::max<size_t>(digits.size(), exponent + 2), '0');
  return digits.insert(exponent + 1, 1, '.');
}

std::string format(Scalar type, Word word, std::string (*shortest)(Scalar, double)) {
  word = wrapTo(type, word);
  if (type == Scalar::Bool) return word != 0 ? "true" : "false";
  if (isSigned(type)) return std::to_string(static_cast<int64_t>(word));
  if (isUnsigned(type)) return std::to_string(word);
  const double value = decodeFloat(type, word);
  if (std::isnan(value)) return "nan";
  std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "inf";
  if (value == 0) return sign + "0.0";
  return sign + positionalIfShort(shortest(type, std::fabs(value)));
}

}  // namespace

double decodeFloat(Scalar type, Word word) {
  if (type == Scalar::F64) return std::bit_cast<double>(word);
  if (type == Scalar::F32) return std::bit_cast<float>(static_cast<uint32_t>(word));
  return NarrowFloat(type).decode(word);
}

Word encodeFloat(Scalar type, double value) {
  if (type == Scalar::F64) return std::bit_cast<Word>(value);
  if (type == Scalar::F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return NarrowFloat(type).encode(value);
}

std::string formatWord(Scalar type, Word word) { return format(type, word, shortestScientific); }

std::string formatWordSlowly(Scalar type, Word word) { return format(type, word, searchForShortest<roundSlowly>); }

std::optional<Word> parseWord(Scalar type, std::string_view text) {
  const std::string whole(text);
  if (isFloat(type)) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char* end = nullptr;
    const double value = strtod_l(whole.c_str(), &end, plain);
    return !whole.empty() && *end == '\0' ? std::optional(encodeFloat(type, value)) : std::nullopt;
  }
  const Word word = type == Scalar::Bool ? Word{text == "true"} : std::strtoull(whole.c_str(), nullptr, 10);
  return wrapTo(type, word) == word && formatWordSlowly(type, word) == text ? std::optional(word) : std::nullopt;
}

}  // namespace pipec
