#include "tools/pipec/stream/Size.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "tools/data/values/Names.h"

namespace pipec::stream {
namespace {

constexpr std::string_view kPrefixes = "KMGTPE";
constexpr int kBitsPerPrefix = 10;

}  // namespace

std::optional<size_t> parseSize(std::string_view text) {
  double number = 0;
  const char* last = text.data() + text.size();
  const char* end = std::from_chars(text.data(), last, number, std::chars_format::fixed).ptr;
  const std::string unit = data::lowerCase(std::string(end, last));
  const size_t prefix = unit.empty() ? std::string::npos : data::lowerCase(std::string(kPrefixes)).find(unit[0]);
  const std::string rest = unit.substr(prefix == std::string::npos ? 0 : 1);
  if (!rest.empty() && rest != "b" && (rest != "ib" || rest == unit)) return std::nullopt;
  const double bytes = std::ldexp(number, rest == unit ? 0 : kBitsPerPrefix * static_cast<int>(prefix + 1));
  return bytes >= 1 && bytes < 0x1p63 ? std::optional(static_cast<size_t>(bytes)) : std::nullopt;
}

std::string formatSize(size_t bytes) {
  int prefixes = 0;
  for (size_t rest = bytes >> kBitsPerPrefix; rest > 0; rest >>= kBitsPerPrefix) ++prefixes;
  if (prefixes == 0) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  return fmt::format("{:.1f} {}iB", std::ldexp(static_cast<double>(bytes), -kBitsPerPrefix * prefixes),
                     kPrefixes[prefixes - 1]);
}

}  // namespace pipec::stream
