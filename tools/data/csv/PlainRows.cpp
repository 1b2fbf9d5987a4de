#include "tools/data/csv/PlainRows.h"

#include <algorithm>

namespace pipec::data::csv {
namespace {

bool endsLine(char letter) { return letter == '\n' || letter == '\r'; }

}  // namespace

PlainRowScanner::PlainRowScanner(const Format& format, std::string_view text)
    : text_(text), delimiter_(format.head.delimiter), slots_(format.head.maxCells) {
  std::vector<int> uses(slots_.size());
  for (const Source& source : format.sources) ++uses[source.cell];
  for (const Source& source : format.sources) {
    CellType type = format.columns[source.column];
    char mark = source.numerals.decimalMark;
    if (type && PlainNumber::exists(*type) && mark != delimiter_ && uses[source.cell] == 1) {
      slots_[source.cell].number.emplace(*type, mark);
    }
  }
  // Only a number proves that a row is not blank.
  if (std::ranges::none_of(slots_, [](const Slot& slot) { return slot.number.has_value(); })) slots_.clear();
}

// A cell is so little work that calls would be a good part of it.
[[gnu::flatten]] bool PlainRowScanner::scan(size_t& offset) {
  const char* at = text_.data() + offset;
  const char* end = text_.data() + text_.size();
  for (Slot& slot : slots_) {
    at = slot.number ? slot.number->read(at, end, slot.word) : scanText(at, slot);
    if (!at || at == end) return false;
    char after = *at++;
    if (&slot == &slots_.back() && endsLine(after)) {
      offset = at - text_.data() + (after == '\r' && at < end && *at == '\n');
      return true;
    }
    if (after != delimiter_) return false;
  }
  return false;
}

const char* PlainRowScanner::scanText(const char* at, Slot& slot) const {
  const char* stop = std::find_if(at, text_.data() + text_.size(), [&](char letter) {
    return letter == delimiter_ || letter == '"' || endsLine(letter);
  });
  slot.text = {at, stop};
  return stop;
}

}  // namespace pipec::data::csv
