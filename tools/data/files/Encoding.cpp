// iconv would need the C library's conversion modules, which a copied binary cannot count on.
#include "tools/data/files/Encoding.h"

#include <utf8.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "compiler/syntax/Utf8.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

using namespace std::string_view_literals;

/// In batches, so that neither form of the text need fit in memory.
template <typename Unit>
FileBytes narrow(const FileBytes& file, bool bigEndian, size_t memoryBytes) {
  Spool spool(memoryBytes);
  Progress progress("decoding", file.bytes.size());
  size_t done = 0;
  size_t line = 1;
  const auto damaged = [&](std::string_view before) {
    refuse("line {}: the text is not valid UTF-{}", line + std::ranges::count(before, '\n'), 8 * sizeof(Unit));
  };
  std::vector<Unit> units;
  forEachStep(file, [&](std::string_view step) {
    for (size_t at = 0; at + sizeof(Unit) <= step.size(); at += sizeof(Unit)) {
      char* unit = reinterpret_cast<char*>(&units.emplace_back());
      std::memcpy(unit, &step[at], sizeof(Unit));
      if (bigEndian) std::reverse(unit, unit + sizeof(Unit));
    }
    // The first half of a pair waits for the second.
    const auto end = units.end() - (!units.empty() && (units.back() & ~0x3FFU) == 0xD800);
    std::string text;
    try {
      if constexpr (sizeof(Unit) == 2) {
        ::utf8::utf16to8(units.begin(), end, std::back_inserter(text));
      } else {
        ::utf8::utf32to8(units.begin(), end, std::back_inserter(text));
      }
    } catch (const ::utf8::exception&) {
      damaged(text);
    }
    units.erase(units.begin(), end);
    line += std::ranges::count(text, '\n');
    spool.append(text);
    progress.reach(done += step.size());
  });
  if (!units.empty() || done % sizeof(Unit) != 0) damaged("");
  return spool.contents();
}

FileBytes byItsMark(const FileBytes& file, size_t memoryBytes) {
  const std::string_view bytes = file.bytes;
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return narrow<char32_t>(file, false, memoryBytes);
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return narrow<char32_t>(file, true, memoryBytes);
  if (bytes.starts_with("\xFF\xFE")) return narrow<char16_t>(file, false, memoryBytes);
  if (bytes.starts_with("\xFE\xFF")) return narrow<char16_t>(file, true, memoryBytes);
  if (bytes.substr(0, 2).find('\0') != std::string_view::npos) {
    refuse("it starts with a zero byte, as UTF-16 and UTF-32 do without a byte order mark: save it as UTF-8");
  }
  return file;
}

}  // namespace

FileBytes toUtf8(const FileBytes& file, size_t memoryBytes) {
  FileBytes text = byItsMark(file, memoryBytes);
  while (text.bytes.starts_with(utf8::kByteOrderMark)) text.bytes.remove_prefix(utf8::kByteOrderMark.size());
  return text;
}

bool isUtf8(std::string_view text) { return ::utf8::is_valid(text); }

std::optional<char32_t> takeCharacter(std::string_view& text) {
  const std::optional<utf8::Character> first = utf8::decode(text);
  text.remove_prefix(first ? first->bytes : 1);
  return first ? std::optional(first->codePoint) : std::nullopt;
}

bool appendCharacter(std::string& text, char32_t character) try {
  ::utf8::append(character, text);
  return true;
} catch (const ::utf8::exception&) {
  return false;
}

}  // namespace pipec::data
