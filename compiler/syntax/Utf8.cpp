#include "compiler/syntax/Utf8.h"

#include <array>
#include <bit>

namespace pipec::utf8 {

std::optional<Character> decode(std::string_view text) {
  auto lead = static_cast<unsigned char>(text.front());
  size_t bytes = std::countl_one(lead);
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;

  char32_t codePoint = lead & (0x7F >> bytes);
  for (char byte : text.substr(1, bytes - 1)) {
    if (!continues(byte)) return std::nullopt;
    codePoint = codePoint << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 3> kLeastOfSize = {0x80, 0x800, 0x10000};
  bool overlong = codePoint < kLeastOfSize[bytes - 2];
  bool surrogate = codePoint >= 0xD800 && codePoint <= 0xDFFF;
  if (overlong || surrogate || codePoint > 0x10FFFF) return std::nullopt;
  return Character{codePoint, bytes};
}

}  // namespace pipec::utf8
