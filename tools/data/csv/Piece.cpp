#include "tools/data/csv/Piece.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tools/data/csv/PlainRows.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/csv/Text.h"
#include "tools/data/files/Encoding.h"

namespace pipec::data::csv {
namespace {

void checkWidth(const Head& head, const host::Buffer<Cell>& cells) {
  auto mismatch = [&] {
    return fmt::format("the row has {} cell{}, but the {} has {}", cells.size(), cells.size() == 1 ? "" : "s",
                       head.names.empty() ? "first" : "header", head.minCells);
  };
  if (cells.size() < head.minCells) throw Flaw(cells.back().raw.data(), cells.size(), mismatch());
  for (size_t i = head.maxCells; i < cells.size(); ++i) {
    if (cells[i].isBlank()) continue;
    throw Flaw(cells[i].raw.data(), i, mismatch() + ": put quotes around a cell that holds the delimiter");
  }
}

class ColumnBuilder {
 public:
  ColumnBuilder(CellType type, size_t expectedItems) : type_(type), itemBytes_(type ? bytesOf(*type) : 0) {
    column_.items.resize(expectedItems * itemBytes_);
  }

  void addCell(Cell cell, const Source& source, const Format& format) {
    if (type_) return addScalar(trim(cell.raw), source);
    if (format.head.padded && !cell.quoted) cell.raw = trim(cell.raw);
    if (!isUtf8(cell.raw)) {
      throw Flaw(cell.raw.data(), source.cell, cite(cell.raw) + " is not UTF-8: save the file in that encoding");
    }
    appendCellText(column_.items, cell, format.options.guard);
    column_.ends.push_back(std::ssize(column_.items));
  }

  /// Storing a whole word is one instruction, and the next item overwrites what is spare.
  void addWord(Word word) {
    if (scalarBytes_ + sizeof word > column_.items.size()) grow();
    std::memcpy(&column_.items[std::exchange(scalarBytes_, scalarBytes_ + itemBytes_)], &word, sizeof word);
  }

  Piece::Column finish() && {
    if (type_) column_.items.resize(scalarBytes_);
    return std::move(column_);
  }

 private:
  [[gnu::noinline]] void grow() { column_.items.resize(scalarBytes_ * 3 / 2 + sizeof(Word)); }

  void addScalar(std::string_view text, const Source& source) {
    std::optional<Word> word = readScalar(*type_, text, source.numerals);
    if (!word) throw Flaw(text.data(), source.cell, explainUnreadable(*type_, text, source.numerals));
    addWord(*word);
  }

  CellType type_;
  size_t itemBytes_;
  size_t scalarBytes_ = 0;
  Piece::Column column_;
};

class PieceBuilder {
 public:
  PieceBuilder(const Format& format, size_t expectedRows) : format_(format) {
    for (CellType type : format.columns) columns_.emplace_back(type, expectedRows);
  }

  void addRow(const PlainRowScanner& row) {
    for (const Source& source : format_.sources) {
      const PlainRowScanner::Slot& slot = row[source.cell];
      if (slot.number) {
        columns_[source.column].addWord(slot.word);
      } else {
        columns_[source.column].addCell({slot.text}, source, format_);
      }
    }
    ++rows_;
  }

  void addRow(const host::Buffer<Cell>& cells) {
    checkWidth(format_.head, cells);
    for (const Source& source : format_.sources) {
      columns_[source.column].addCell(cells[source.cell], source, format_);
    }
    ++rows_;
  }

  Piece finish(size_t end) && {
    Piece piece{.rows = rows_, .end = end};
    for (ColumnBuilder& column : columns_) piece.columns.push_back(std::move(column).finish());
    return piece;
  }

 private:
  const Format& format_;
  std::vector<ColumnBuilder> columns_;
  int64_t rows_ = 0;
};

size_t estimateRows(const Head& head, std::string_view rows) {
  constexpr size_t kSampledBytes = 4096;
  size_t sampled = std::ranges::count(rows.substr(0, kSampledBytes), '\n');
  size_t most = rows.size() / std::max<size_t>(head.minCells, 1);
  return std::min((sampled + 1) * (rows.size() / kSampledBytes + 1), most);
}

}  // namespace

Piece parsePiece(const Format& format, std::string_view text, size_t begin, size_t limit) {
  PieceBuilder builder(format, estimateRows(format.head, text.substr(begin, limit - std::min(begin, limit))));
  PlainRowScanner plain(format, text);
  RowScanner general(text, format.head.delimiter);
  size_t offset = begin;
  while (offset < limit) {
    if (plain.scan(offset)) {
      builder.addRow(plain);
    } else {
      if (general.scanAt(offset)) builder.addRow(general.cells());
      offset = general.offset();
    }
  }
  return std::move(builder).finish(offset);
}

}  // namespace pipec::data::csv
