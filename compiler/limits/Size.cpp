#include "compiler/limits/Size.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <charconv>
#include <cmath>

namespace pipec {
namespace {

constexpr std::string_view kPrefixes = "KMGTPE";
constexpr int kBitsPerPrefix = 10;

}  // namespace

std::optional<size_t> parseSize(std::string_view text, size_t least) {
  double number = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number, std::chars_format::fixed);
  llvm::StringRef unit(end, last - end);
  const size_t prefix = unit.empty() ? kPrefixes.npos : llvm::StringRef(kPrefixes).find_insensitive(unit[0]);
  if (prefix != kPrefixes.npos) {
    number = std::ldexp(number, kBitsPerPrefix * static_cast<int>(prefix + 1));
    unit = unit.drop_front(unit.drop_front().equals_insensitive("ib") ? 2 : 1);
  }
  if (error != std::errc() || (!unit.empty() && !unit.equals_insensitive("b"))) return std::nullopt;
  return number >= static_cast<double>(least) && number < 0x1p63 ? std::optional<size_t>(number) : std::nullopt;
}

std::string formatSize(size_t bytes) {
  int prefixes = 0;
  for (size_t rest = bytes >> kBitsPerPrefix; rest > 0; rest >>= kBitsPerPrefix) ++prefixes;
  if (prefixes == 0) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  return fmt::format("{:.1f} {}iB", std::ldexp(static_cast<double>(bytes), -kBitsPerPrefix * prefixes),
                     kPrefixes[prefixes - 1]);
}

}  // namespace pipec
