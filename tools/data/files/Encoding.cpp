#include "tools/data/files/Encoding.h"

#include <iconv.h>
#include <utf8.h>

#include <algorithm>

#include "compiler/syntax/Utf8.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

using namespace std::string_view_literals;

std::string encodingOf(std::string_view bytes, const std::string& chosen) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  return bytes.starts_with(utf8::kByteOrderMark) ? "" : chosen;
}

FileBytes decode(const FileBytes& file, const std::string& encoding, size_t memoryBytes) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) refuse("this system cannot convert text from `{}`", encoding);
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  size_t line = 1;
  return convert(file, "decoding", memoryBytes, [&](std::string_view& rest, std::span<char> room) {
    // The library converts ahead to a form of its own, which is wasted if the result does not fit.
    char* from = const_cast<char*>(rest.data());
    char* to = room.data();
    size_t fromBytes = std::min(rest.size(), room.size() / 4), toBytes = room.size();
    const bool stopped = iconv(converter.get(), &from, &fromBytes, &to, &toBytes) == SIZE_MAX;
    if (stopped && from == rest.data()) refuse("line {}: the text is not valid {}", line, encoding);
    line += std::count(room.data(), to, '\n');
    rest.remove_prefix(from - rest.data());
    return to - room.data();
  });
}

}  // namespace

FileBytes toUtf8(const FileBytes& file, const std::string& encoding, size_t memoryBytes) {
  const std::string from = encodingOf(file.bytes, encoding);
  FileBytes text = from.empty() ? file : decode(file, from, memoryBytes);
  if (text.bytes.substr(0, 2).find('\0') != std::string_view::npos) {
    refuse(
        "it starts with a zero byte, as UTF-16 and UTF-32 do without a byte order mark: save it as UTF-8, or give "
        "--encoding");
  }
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
