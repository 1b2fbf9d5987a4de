// iconv would need the C library's conversion modules, which a copied binary cannot count on.
#include "tools/data/files/Encoding.h"

#include <algorithm>
#include <bit>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char32_t kHighSurrogates = 0xD800;
constexpr char32_t kLowSurrogates = 0xDC00;
constexpr char32_t kSurrogatesOfEachKind = 0x400;
constexpr char32_t kFirstPaired = 0x10000;
constexpr char32_t kLastCharacter = 0x10FFFF;

struct WideEncoding {
  size_t unitBytes;
  bool bigEndian;

  char32_t unitAt(std::string_view bytes, size_t offset) const {
    char32_t unit = 0;
    for (size_t i = 0; i < unitBytes; ++i) {
      unit = unit << 8 | static_cast<unsigned char>(bytes[offset + (bigEndian ? i : unitBytes - 1 - i)]);
    }
    return unit;
  }
};

/// UTF-32 comes first, because its beginnings are those of UTF-16 too.
constexpr WideEncoding kWideEncodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};

bool isCharacter(char32_t code) {
  return code <= kLastCharacter && (code < kHighSurrogates || code >= kLowSurrogates + kSurrogatesOfEachKind);
}

int utf8Length(char32_t code) { return 1 + (code >= 0x80) + (code >= 0x800) + (code >= kFirstPaired); }

/// Without a mark, the zero bytes of a first character from Latin-1 give the encoding away.
std::optional<WideEncoding> detectWide(std::string_view bytes) {
  for (WideEncoding encoding : kWideEncodings) {
    char32_t first = bytes.size() < encoding.unitBytes ? 0 : encoding.unitAt(bytes, 0);
    if (first == kByteOrderMark || (first > 0 && first <= 0xFF)) return encoding;
  }
  return std::nullopt;
}

FileBytes narrow(const FileBytes& file, WideEncoding encoding, size_t memoryBytes) {
  constexpr size_t kBatchBytes = 1 << 16;
  const std::string_view bytes = file.bytes;
  Spool spool(memoryBytes);
  Sweep sweep(file.mapped);
  std::string text;
  size_t offset = 0;
  size_t line = 1;
  auto damaged = [&] { refuse("line {}: the text is not valid UTF-{}", line, 8 * encoding.unitBytes); };
  auto takeUnit = [&] {
    if (bytes.size() - offset < encoding.unitBytes) damaged();
    return encoding.unitAt(bytes, std::exchange(offset, offset + encoding.unitBytes));
  };
  for (Progress progress("decoding", bytes.size()); offset < bytes.size(); progress.reach(offset)) {
    char32_t code = takeUnit();
    if (encoding.unitBytes == 2 && code - kHighSurrogates < kSurrogatesOfEachKind) {
      char32_t low = takeUnit() - kLowSurrogates;
      if (low >= kSurrogatesOfEachKind) damaged();
      code = kFirstPaired + (code - kHighSurrogates) * kSurrogatesOfEachKind + low;
    }
    if (!appendCharacter(text, code)) damaged();
    line += code == '\n';
    if (text.size() >= kBatchBytes) spool.append(std::exchange(text, {}));
    sweep.reach(offset);
  }
  spool.append(text);
  return spool.contents();
}

}  // namespace

FileBytes toUtf8(const FileBytes& file, size_t memoryBytes) {
  std::optional<WideEncoding> wide = detectWide(file.bytes);
  FileBytes text = wide ? narrow(file, *wide, memoryBytes) : file;
  while (text.bytes.starts_with(kUtf8Mark)) text.bytes.remove_prefix(kUtf8Mark.size());
  return text;
}

bool isUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!takeCharacter(text)) return false;
  }
  return true;
}

std::optional<char32_t> takeCharacter(std::string_view& text) {
  auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  int length = std::countl_one(lead);
  if (length == 0) return lead;
  if (length == 1 || length > 4) return std::nullopt;
  char32_t code = lead & (0x7F >> length);
  for (int i = 1; i < length; ++i) {
    if (text.empty() || (text.front() & 0xC0) != 0x80) return std::nullopt;
    code = code << 6 | (text.front() & 0x3F);
    text.remove_prefix(1);
  }
  return isCharacter(code) && utf8Length(code) == length ? std::optional(code) : std::nullopt;
}

bool appendCharacter(std::string& text, char32_t character) {
  if (!isCharacter(character)) return false;
  int length = utf8Length(character);
  int shift = 6 * (length - 1);
  text += static_cast<char>((length == 1 ? 0 : 0xFF00 >> length) | character >> shift);
  while ((shift -= 6) >= 0) text += static_cast<char>(0x80 | (character >> shift & 0x3F));
  return true;
}

}  // namespace pipec::data
