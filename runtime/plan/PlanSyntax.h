// The spellings that the plan's writer and reader share.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace pipec::rt::syntax {

constexpr std::string_view kComment = "// ";
constexpr std::string_view kMagic = "pipe-plan";

/// The letters that start numbered names, as in `r3`.
constexpr char kRegister = 'r', kBuffer = 'b', kSlot = 's', kKernel = 'k', kSite = 'e', kOutput = 'o';

/// In the order of `Arithmetic`.
constexpr std::array<std::string_view, 16> kArithmetic{"move", "add", "sub", "mul", "div", "mod", "udiv", "min",
                                                       "max",  "and", "or",  "xor", "eq",  "lt",  "ult",  "select"};

/// In the order of `BufferField::Kind`.
constexpr std::array<std::string_view, 3> kFields{"address", "capacity", "stride"};

/// In the order of `Fault`.
constexpr std::array<std::string_view, 3> kFaults{"site", "finding", "misfit"};

/// In double quotes, with any byte that is not plain ASCII as a backslash and two hexadecimal digits.
inline std::string quote(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      quoted += static_cast<char>(byte);
    } else {
      quoted += {'\\', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
  }
  return quoted + '"';
}

/// 64-bit FNV-1a. Carriage returns are left out so that a file survives a change of line endings.
inline uint64_t checksum(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : text) {
    if (byte != '\r') hash = (hash ^ byte) * 0x100000001b3;
  }
  return hash;
}

}  // namespace pipec::rt::syntax
