#include "runtime/values/Excerpt.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace pipec {
namespace {

constexpr size_t kMaxShown = 160;
constexpr std::string_view kIndent = "  ";
constexpr std::string_view kEllipsis = "...";

/// Of a line that is marked further out than this, only the part around the mark is kept.
constexpr size_t kFarColumn = 4 * kMaxShown;

/// Where the text goes on after that many characters.
size_t skipCharacters(std::string_view text, size_t count) {
  size_t at = 0;
  // No character is shorter than a byte, so that many bytes can be passed at once.
  while (count > 0 && at < text.size()) {
    const std::string_view piece = text.substr(at, count);
    count -= countCharacters(piece);
    at += piece.size();
  }
  while (at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
  return at;
}

std::vector<std::string_view> splitCharacters(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    size_t size = 1;
    while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
    characters.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return characters;
}

/// Other control characters would drive the terminal, and a zero would end the message.
std::string printable(std::string text) {
  const auto controls = [](unsigned char byte) { return (byte < ' ' && byte != '\t' && byte != '\n') || byte == 0x7F; };
  std::ranges::replace_if(text, controls, '?');
  return text;
}

}  // namespace

uint32_t countCharacters(std::string_view text) {
  uint32_t count = 0;
  // Each check of a line counts up to its column, so plain ASCII is passed a word at a time.
  for (uint64_t word = 0; text.size() >= sizeof word; count += sizeof word, text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  return count + std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string shownPartOf(std::string_view sourceLine, uint32_t column) {
  const size_t before = column > kFarColumn ? kMaxShown : kFarColumn;
  // A line that ends before its column has been cut already.
  if (column > kFarColumn && skipCharacters(sourceLine, column - 2) < sourceLine.size()) {
    sourceLine.remove_prefix(skipCharacters(sourceLine, column - 1 - before));
  }
  return std::string(sourceLine.substr(0, skipCharacters(sourceLine, before + kMaxShown + 1)));
}

std::string formatExcerpt(std::string_view file, uint32_t line, uint32_t column, uint32_t width,
                          std::string_view sourceLine, std::string_view severity, std::string_view message) {
  const std::string part = shownPartOf(sourceLine, column);
  std::vector<std::string_view> characters = splitCharacters(part);
  size_t caret = std::min<size_t>(column > kFarColumn ? kMaxShown : std::max(column, 1U) - 1, characters.size());
  size_t first = caret < kMaxShown ? 0 : caret - kMaxShown / 2;
  size_t last = std::min(characters.size(), first + kMaxShown);

  std::string shown(kIndent);
  if (first > 0) shown += kEllipsis;
  std::string marks(shown.size(), ' ');
  for (size_t i = first; i < last; ++i) shown += characters[i];
  if (last < characters.size()) shown += kEllipsis;

  // A tab under each tab keeps the caret in place at any tab width.
  for (size_t i = first; i < caret; ++i) marks += characters[i] == "\t" ? '\t' : ' ';
  marks += '^';
  for (size_t i = caret + 1; i < std::min(last, caret + width); ++i) marks += '~';

  return printable(std::string(file) + ':' + std::to_string(line) + ':' + std::to_string(column) + ": " +
                   std::string(severity) + ": " + std::string(message) + '\n' + shown + '\n' + marks);
}

}  // namespace pipec
