#include "tools/pipec/lsp/Positions.h"

#include <algorithm>

#include "compiler/syntax/Utf8.h"

namespace pipec::lsp {
namespace {

/// A character's units are counted at its first byte.
int unitsOf(char byte) {
  if (utf8::continues(byte)) return 0;
  return static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
}

}  // namespace

int utf16Length(std::string_view text) {
  int length = 0;
  for (const char byte : text) length += unitsOf(byte);
  return length;
}

Positions::Positions(std::string_view text) : text_(text) {
  if (text.starts_with(utf8::kByteOrderMark)) compilerStarts_[0] = utf8::kByteOrderMark.size();
  for (uint32_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n') compilerStarts_.push_back(i + 1);
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i, 2) != "\r\n")) starts_.push_back(i + 1);
  }
}

uint32_t Positions::offsetOf(wire::Position position) const {
  if (position.line >= std::ssize(starts_)) return text_.size();
  uint32_t offset = starts_[std::max(position.line, 0)];
  const uint32_t end = lineEndFrom(offset);
  for (int left = position.character; offset < end && (left -= unitsOf(text_[offset])) >= 0;) ++offset;
  return offset;
}

wire::Position Positions::positionOf(uint32_t offset) const {
  const auto line = std::ranges::upper_bound(starts_, offset) - 1;
  return {static_cast<int>(line - starts_.begin()), utf16Length(text_.substr(*line, offset - *line))};
}

wire::Range Positions::rangeOf(const Position& place) const {
  const uint32_t begin = afterCharacters(startOfLine(place.line), place.column - 1);
  return {positionOf(begin), positionOf(std::min(afterCharacters(begin, place.width), lineEndFrom(begin)))};
}

wire::Position Positions::endOfLine(uint32_t number) const { return positionOf(lineEndFrom(startOfLine(number))); }

uint32_t Positions::afterCharacters(uint32_t offset, uint32_t count) const {
  while (offset < text_.size() && (utf8::continues(text_[offset]) || count-- > 0)) ++offset;
  return offset;
}

uint32_t Positions::startOfLine(uint32_t number) const {
  return compilerStarts_[std::clamp<size_t>(number, 1, compilerStarts_.size()) - 1];
}

uint32_t Positions::lineEndFrom(uint32_t offset) const {
  return std::min(text_.find_first_of("\r\n", offset), text_.size());
}

}  // namespace pipec::lsp
