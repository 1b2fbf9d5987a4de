#include "tools/data/csv/Rows.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kWindowBytes = 64;

/// A bit for each separator and line end at the start of `text`, whose own end counts as a line's.
uint64_t findBreaks(std::string_view text, char separator) {
  std::array<char, kWindowBytes> last;
  const char* bytes = text.data();
  if (text.size() < kWindowBytes) {
    std::fill(std::ranges::copy(text, last.begin()).out, last.end(), '\n');
    bytes = last.data();
  }
  const char ends[] = {separator, separator == kSpaces ? '\t' : separator, '\r', '\n'};
  uint64_t breaks = 0;
#ifdef __SSE2__
  for (size_t i = 0; i < kWindowBytes; i += sizeof(__m128i)) {
    const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    __m128i found{};
    for (const char end : ends) found |= _mm_cmpeq_epi8(some, _mm_set1_epi8(end));
    breaks |= static_cast<uint64_t>(_mm_movemask_epi8(found)) << i;
  }
#else
  for (size_t i = 0; i < kWindowBytes; ++i) breaks |= uint64_t{std::ranges::count(ends, bytes[i]) > 0} << i;
#endif
  return breaks;
}

}  // namespace

size_t lineOf(const FileBytes& text, const char* at) {
  size_t line = 1;
  char previous = '\0';
  forEachStep({{text.bytes.data(), at}, nullptr, text.mapped}, [&](std::string_view step) {
    for (const char letter : step)
      line += std::exchange(previous, letter) != '\r' && letter == '\n' ? 1 : letter == '\r';
  });
  return line;
}

void Flaw::report(const FileBytes& text, std::span<const std::string> names) const {
  const bool named = cell < names.size() && !names[cell].empty();
  refuse("line {}, column {}{}: {}", lineOf(text, at), cell + 1, named ? " (" + cite(names[cell]) + ')' : "", what());
}

std::string_view Cell::text(host::Bytes& scratch) const {
  if (!quoted || raw.find('"') == std::string_view::npos) return raw;
  scratch.clear();
  for (size_t i = 0; i < raw.size(); ++i)
    scratch += raw[i += raw[i] == escape && (raw[i + 1] == '"' || raw[i + 1] == escape)];
  return scratch;
}

size_t nextLine(std::string_view text, size_t offset) {
  size_t end = text.find_first_of("\r\n", offset);
  if (end == std::string_view::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

RowScanner::RowScanner(std::string_view text, char separator, size_t offset, const FormatOptions& options)
    : text_(text),
      separator_(separator),
      hasQuotes_(options.hasQuotes.value_or(true)),
      rowStart_(offset),
      offset_(offset),
      window_(offset),
      breaks_(findBreaks(text.substr(offset), separator)) {}

// A cell is so little work that calls would be a good part of it.
[[gnu::flatten]] bool RowScanner::next() {
  if (offset_ >= text_.size()) return false;
  rowStart_ = offset_;
  cells_.clear();
  const std::string_view text = text_;
  size_t end = 0;
  for (size_t begin = offset_;; begin = end + 1) {
    // Most cells start with something greater than a space or a quote.
    const size_t first = begin < text.size() && text[begin] <= '"' ? skipPadding(begin) : text.size();
    if (first < text.size() && text[first] == '"' && hasQuotes_) {
      end = scanQuoted(first);
    } else {
      end = findBreak(begin);
      cells_.emplace_back().raw = {text.data() + begin, end - begin};
    }
    if (end == text.size() || text[end] == '\n' || text[end] == '\r') break;
  }
  offset_ = std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
  if (separator_ == kSpaces) std::erase_if(cells_, std::mem_fn(&Cell::isBlank));
  return true;
}

size_t RowScanner::findBreak(size_t offset) {
  for (;; offset = window_ + kWindowBytes) {
    if (offset - window_ >= kWindowBytes) breaks_ = findBreaks(text_.substr(window_ = offset), separator_);
    if (const uint64_t ahead = breaks_ >> (offset - window_)) return offset + std::countr_zero(ahead);
  }
}

size_t RowScanner::findClose(size_t open, char escape) const {
  for (size_t at = text_.find('"', open + 1); at != std::string_view::npos; at = text_.find('"', at + 1)) {
    const bool isInside =
        escape == '"' ? text_.substr(at + 1).starts_with('"') : (at - text_.find_last_not_of(escape, at - 1)) % 2 == 0;
    if (!isInside) return at;
    at += escape == '"';
  }
  return std::string_view::npos;
}

size_t RowScanner::scanQuoted(size_t open) {
  // Spark and R put a backslash before a quote. A path may end in one, so that reading comes second.
  for (const char escape : {'"', '\\'}) {
    const size_t close = findClose(open, escape);
    const size_t end = close == std::string_view::npos ? close : skipPadding(close + 1);
    if (end == std::string_view::npos || findBreak(end) != end) continue;
    cells_.emplace_back() = {text_.substr(open + 1, close - open - 1), true, escape};
    return end;
  }
  const bool closes = findClose(open, '"') != std::string_view::npos;
  if (closes && separator_ == '\t') {
    // Many writers of tabs put no quotes around any cell.
    const size_t end = findBreak(open);
    cells_.push_back({text_.substr(open, end - open)});
    return end;
  }
  throw Flaw(
      &text_[open], cells_.size(),
      closes ? "the cell goes on after its closing quote: double any quote inside it" : "the quote is never closed");
}

size_t RowScanner::skipPadding(size_t offset) const {
  while (separator_ != kSpaces && offset < text_.size() && text_[offset] == ' ') ++offset;
  return offset;
}

}  // namespace pipec::data::csv
