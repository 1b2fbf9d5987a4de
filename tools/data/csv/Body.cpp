#include "tools/data/csv/Body.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/host/ThreadPool.h"
#include "tools/data/csv/Plain.h"
#include "tools/data/csv/Text.h"
#include "tools/data/files/Encoding.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/ArrayBuilder.h"
#include "tools/data/values/Missing.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/PieceReader.h"

namespace pipec::data::csv {
namespace {

struct Parsed {
  rt::HostValue rows;
  size_t end;  ///< The offset of the row after the last.
};

class RowParser {
 public:
  explicit RowParser(const Format& format) : format_(format), head_(format.head), rows_(format.root) {}

  /// Parses the rows that start from `begin`, where one must start, to before `limit`. Throws `Flaw`.
  Parsed parse(std::string_view text, size_t begin, size_t limit) && {
    RowScanner scanner(text, head_.separator, begin, format_.options);
    int64_t count = 0;
    while (scanner.offset() < limit && scanner.next()) {
      if (scanner.isBlank() && !keepsBlank(scanner)) continue;
      if (head_.separator == '\t' && !format_.options.hasQuotes && std::ranges::any_of(scanner.cells(), &Cell::quoted))
        requireOneRow(text.substr(scanner.rowStart(), scanner.offset() - scanner.rowStart()));
      addRow(scanner.cells());
      ++count;
    }
    return {std::move(rows_).take(count), scanner.offset()};
  }

 private:
  /// Many writers of tabs know no quoting, so two stray quotes may seem to enclose the rows between them.
  void requireOneRow(std::string_view row) const {
    size_t lines = 0;
    for (size_t start = 0; start < row.size(); ++lines) {
      const size_t end = nextLine(row, start);
      const size_t cells = 1 + std::ranges::count(row.substr(start, end - start), '\t');
      if (cells != head_.maxCells || cells == 1) return;
      start = end;
    }
    if (lines > 1)
      throw Flaw(row.data(), 0,
                 fmt::format("these lines are one row with --csv-quotes yes, and {} rows with --csv-quotes no", lines));
  }

  bool keepsBlank(const RowScanner& scanner) const {
    if (!mayBeMissing(scanner, format_.text.bytes, head_, format_.options)) return false;
    if (format_.options.keepsBlankRows) return true;
    const auto allowsMissing = [&](const Source& source) { return format_.typeOf(source).wordIfMissing().has_value(); };
    if (!std::ranges::all_of(format_.sources, allowsMissing)) return false;
    throw Flaw(
        &format_.text.bytes[scanner.rowStart()], 0,
        "the blank row could be missing values or a gap: choose with --csv-blank-rows keep or --csv-blank-rows skip");
  }

  void addRow(const host::Buffer<Cell>& cells) {
    if (cells.size() < head_.minCells) throw Flaw(cells.back().raw.data(), cells.size(), mismatch(cells.size()));
    for (size_t i = head_.maxCells; i < cells.size(); ++i) {
      if (trim(cells[i].raw).empty()) continue;
      throw Flaw(cells[i].raw.data(), i, mismatch(i + 1) + ": put quotes around a cell that holds the separator");
    }
    for (const Source& source : format_.sources) {
      const Layout& column = *format_.table.columns[source.column];
      column.isText() ? addText(column, cells[source.cell], source) : addScalar(column, cells[source.cell], source);
    }
    if (format_.table.isMatrix()) rows_.addRow(format_.table.row, std::ssize(format_.sources));
  }

  std::string mismatch(size_t cells) const {
    return fmt::format("the row has {} cell{}, but the {} has {}", cells, cells == 1 ? "" : "s",
                       head_.names.empty() ? "first" : "header", head_.minCells);
  }

  void addText(const Layout& column, Cell cell, const Source& source) {
    if (head_.padded && !cell.quoted) cell.raw = trim(cell.raw);
    const std::optional<rt::Filler>& filler = column.type.filler;
    if (filler && (cell.quoted ? cell.raw.empty() : isMissing(cell.raw))) return rows_.addText(column, filler->text);
    if (!isUtf8(cell.raw)) {
      throw Flaw(
          cell.raw.data(), source.cell,
          cite(cell.raw) + " is not UTF-8: save the file as that, or name its own, as in --encoding windows-1252");
    }
    rows_.addText(column, cell.quoted ? unguarded(cell, format_.options.guard).text(scratch_) : cell.raw);
  }

  [[gnu::flatten]] void addScalar(const Layout& column, Cell cell, const Source& source) {
    const rt::Type& type = column.type;
    const std::optional<Word> word =
        type.isTime() ? std::nullopt : readPlain(type.scalar, cell.raw, source.style.numerals.decimalMark);
    rows_.addWord(column, word ? *word : readAny(type, trim(cell.raw), source));
  }

  [[gnu::noinline]] Word readAny(const rt::Type& type, std::string_view text, const Source& source) const {
    if (const std::optional<Word> word = readScalar(type, text, source.style)) return *word;
    if (!isMissing(text)) throw Flaw(text.data(), source.cell, explainUnreadable(type, text, source.style));
    if (const std::optional<Word> word = type.wordIfMissing()) return *word;
    const std::string& name = format_.table.names[source.column];
    throw Flaw(
        text.data(), source.cell,
        fmt::format("expected `{}`, found {}: {}", toString(type), text.empty() ? "an empty cell" : cite(text),
                    howToAllowMissing(format_.table.row.isRecord() ? name.substr(name.rfind('.') + 1) : "", type)));
  }

  const Format& format_;
  const Head& head_;
  ArrayBuilder rows_;
  host::Bytes scratch_;
};

/// A piece that is parsed ahead, on the guess that the line break before it is not inside quotes.
struct Guess {
  Guess(const Format& format, size_t begin, size_t limit)
      : begin(begin), limit(limit), parsing([this, &format] { parse(format); }) {}

  /// A wrong guess may take a closing quote for an opening one, so it is kept from searching the whole text for the
  /// other. It gives nothing if that may have made a difference.
  void parse(const Format& format) try {
    const std::string_view near = format.text.bytes.substr(0, limit + kTextPieceBytes);
    Parsed piece = RowParser(format).parse(near, begin, limit);
    if (piece.end < near.size() || near.size() == format.text.bytes.size()) parsed = std::move(piece);
  } catch (const Flaw&) {
    // If the flaw is real, parsing the piece again finds it again.
  }

  size_t begin;
  size_t limit;
  std::optional<Parsed> parsed;
  host::Errand parsing;  ///< Last, so that it ends first.
};

class Pass {
 public:
  explicit Pass(std::shared_ptr<const Format> format)
      : format_(std::move(format)), parsed_(format_->head.body), planned_(parsed_) {}

  std::optional<Piece> next() try {
    const std::string_view text = format_->text.bytes;
    while (guesses_.size() < piecesAtOnce() && planned_ < text.size()) {
      const size_t begin = std::exchange(planned_, nextLine(text, planned_ + kTextPieceBytes));
      guesses_.emplace_back(*format_, begin, planned_);
    }
    if (guesses_.empty()) return std::nullopt;
    Guess& guess = guesses_.front();
    guess.parsing.finish();
    const bool wasRight = guess.begin == parsed_ && guess.parsed;
    Parsed piece = wasRight ? *std::move(guess.parsed) : RowParser(*format_).parse(text, parsed_, guess.limit);
    guesses_.pop_front();
    parsed_ = piece.end;
    const size_t body = format_->head.body;
    return Piece{std::move(piece.rows), static_cast<double>(parsed_ - body) / static_cast<double>(text.size() - body)};
  } catch (const Flaw& flaw) {
    flaw.report(format_->text, format_->head.names);
  }

 private:
  std::shared_ptr<const Format> format_;
  size_t parsed_;
  size_t planned_;
  std::deque<Guess> guesses_;
};

}  // namespace

std::unique_ptr<ValueReader> readBody(std::shared_ptr<const Format> format) {
  const auto start = [format] { return std::bind_front(&Pass::next, std::make_shared<Pass>(format)); };
  return readByPieces(format->root.type, format->text, start);
}

}  // namespace pipec::data::csv
