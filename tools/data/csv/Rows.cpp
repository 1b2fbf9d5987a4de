#include "tools/data/csv/Rows.h"

#include <algorithm>

namespace pipec::data::csv {

void Cell::appendTo(host::Bytes& text) const {
  std::string_view rest = raw;
  for (size_t quote = 0; quoted && (quote = rest.find('"')) != std::string_view::npos; rest.remove_prefix(quote + 2)) {
    text += rest.substr(0, quote + 1);
  }
  text += rest;
}

size_t nextLine(std::string_view text, size_t offset) {
  size_t end = text.find_first_of("\r\n", offset);
  if (end == std::string_view::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

size_t lineOf(std::string_view text, const char* at) {
  size_t line = 1;
  char previous = '\0';
  for (char letter : text.substr(0, at - text.data())) {
    line += letter == '\r' || (letter == '\n' && previous != '\r');
    previous = letter;
  }
  return line;
}

RowScanner::RowScanner(std::string_view text, char delimiter, size_t offset)
    : text_(text), delimiter_(delimiter), rowStart_(offset), offset_(offset) {
  for (unsigned char letter : {delimiter, '\r', '\n'}) endsCell_[letter] = true;
}

bool RowScanner::next() {
  while (offset_ < text_.size()) {
    if (scanAt(offset_)) return true;
  }
  return false;
}

bool RowScanner::scanAt(size_t offset) {
  rowStart_ = offset_ = offset;
  cells_.clear();
  do {
    size_t end = skipSpaces(offset_);
    if (end < text_.size() && text_[end] == '"') {
      offset_ = end;
      cells_.push_back(scanQuoted());
    } else {
      while (!endsCell(end)) ++end;
      cells_.emplace_back(std::string_view(text_.data() + offset_, end - offset_));
      offset_ = end;
    }
  } while (offset_ < text_.size() && text_[offset_++] == delimiter_);
  if (offset_ < text_.size() && text_[offset_ - 1] == '\r' && text_[offset_] == '\n') ++offset_;
  return !std::ranges::all_of(cells_, &Cell::isBlank);
}

Cell RowScanner::scanQuoted() {
  size_t open = offset_;
  size_t close = text_.find('"', open + 1);
  while (close != std::string_view::npos && text_.substr(close + 1).starts_with('"')) {
    close = text_.find('"', close + 2);
  }
  if (close == std::string_view::npos) throw Flaw(&text_[open], cells_.size(), "the quote is never closed");
  offset_ = skipSpaces(close + 1);
  if (!endsCell(offset_)) {
    throw Flaw(&text_[open], cells_.size(), "the cell goes on after its closing quote: double any quote inside it");
  }
  return {text_.substr(open + 1, close - open - 1), true};
}

size_t RowScanner::skipSpaces(size_t offset) const {
  while (offset < text_.size() && text_[offset] == ' ') ++offset;
  return offset;
}

}  // namespace pipec::data::csv
