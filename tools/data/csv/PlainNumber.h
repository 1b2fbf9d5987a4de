// Numbers in the forms that programs write, which are nearly all that a large file holds. Inline, for speed.
#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/values/Type.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {

class PlainNumber {
 public:
  static bool exists(Scalar type) { return isInteger(type) || type == Scalar::F32 || type == Scalar::F64; }

  /// `exists(type)` must hold.
  PlainNumber(Scalar type, char decimalMark)
      : type_(type), decimalMark_(decimalMark), largest_(UINT64_MAX >> (64 - 8 * bytesOf(type) + isSigned(type))) {}

  /// Reads the number that starts at `at` and returns its end. Returns null if there is none, or it does not fit.
  const char* read(const char* at, const char* end, Word& word) const {
    if (type_ == Scalar::F64) return readFloat<double, uint64_t>(at, end, word);
    if (type_ == Scalar::F32) return readFloat<float, uint32_t>(at, end, word);
    return readInteger(at, end, word);
  }

 private:
  template <typename Float, typename Bits>
  const char* readFloat(const char* at, const char* end, Word& word) const {
    Float value = 0;
    fast_float::parse_options options(fast_float::chars_format::general, decimalMark_);
    auto [stop, error] = fast_float::from_chars_advanced(at, end, value, options);
    word = std::bit_cast<Bits>(value);
    return error == std::errc() && std::isfinite(value) ? stop : nullptr;
  }

  /// Counts the digits once, where `std::from_chars` checks each for overflow.
  const char* readInteger(const char* at, const char* end, Word& word) const {
    bool negative = at < end && *at == '-' && isSigned(type_);
    const char* digits = at + negative;
    uint64_t magnitude = 0;
    for (at = digits; at < end && isDigit(*at); ++at) magnitude = 10 * magnitude + (*at - '0');
    word = negative ? -magnitude : magnitude;
    bool exact = at > digits && at - digits <= std::numeric_limits<uint64_t>::digits10;
    return exact && magnitude <= largest_ + negative ? at : nullptr;
  }

  Scalar type_;
  char decimalMark_;
  uint64_t largest_;
};

}  // namespace pipec::data::csv
