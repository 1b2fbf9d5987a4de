// Numbers in the forms that programs write, which are nearly all that a large file holds.
#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/values/Type.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {

template <typename Float, typename Bits>
std::optional<Word> readPlainFloat(std::string_view text, char decimalMark) {
  Float value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimalMark);
  const auto [stop, error] = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  if (error != std::errc() || stop != text.end() || !std::isfinite(value)) return std::nullopt;
  return std::bit_cast<Bits>(value);
}

inline std::optional<Word> readPlain(Scalar type, std::string_view text, char decimalMark) {
  if (type == Scalar::F64) return readPlainFloat<double, uint64_t>(text, decimalMark);
  if (type == Scalar::F32) return readPlainFloat<float, uint32_t>(text, decimalMark);
  const bool negative = isSigned(type) && text.starts_with('-');
  text.remove_prefix(negative);
  if (!isInteger(type) || text.empty() || text.size() > std::numeric_limits<int64_t>::digits10) return std::nullopt;
  Word word = 0;
  for (const char digit : text) {
    if (!isDigit(digit)) return std::nullopt;
    word = 10 * word + (digit - '0');
  }
  if (negative) word = -word;
  return wrapTo(type, word) == word ? std::optional(word) : std::nullopt;
}

}  // namespace pipec::data::csv
