#include "tools/pipec/data/csv/Piece.h"

#include <algorithm>
#include <cstring>

#include "tools/pipec/data/Encoding.h"
#include "tools/pipec/data/csv/Scalars.h"
#include "tools/pipec/data/csv/Text.h"

namespace pipec::data::csv {
namespace {

void checkWidth(const Head& head, const std::vector<Cell>& cells) {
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
  explicit ColumnBuilder(CellType type) : type_(type), itemBytes_(type ? bytesOf(*type) : 0) {}

  void add(Cell cell, const Source& source, bool padded) {
    if (type_) return addScalar(trim(cell.raw), source);
    if (padded && !cell.quoted) cell.raw = trim(cell.raw);
    if (!isUtf8(cell.raw)) {
      throw Flaw(cell.raw.data(), source.cell, cite(cell.raw) + " is not UTF-8: save the file in that encoding");
    }
    appendCellText(column_.items, cell);
    column_.ends.push_back(std::ssize(column_.items));
  }

  Piece::Column finish() && {
    if (type_) column_.items.resize(scalarBytes_);
    return std::move(column_);
  }

 private:
  void addScalar(std::string_view text, const Source& source) {
    std::optional<Word> word = readScalar(*type_, text, source.numerals);
    if (!word) throw Flaw(text.data(), source.cell, explainUnreadable(*type_, text, source.numerals));
    // Storing a whole word is one instruction, and the next item overwrites what is spare.
    if (scalarBytes_ + sizeof(Word) > column_.items.size()) column_.items.resize(2 * scalarBytes_ + sizeof(Word));
    std::memcpy(&column_.items[scalarBytes_], &*word, sizeof(Word));
    scalarBytes_ += itemBytes_;
  }

  CellType type_;
  size_t itemBytes_;
  size_t scalarBytes_ = 0;
  Piece::Column column_;
};

}  // namespace

Piece parsePiece(const Format& format, std::string_view text, size_t begin, size_t limit) {
  std::vector<ColumnBuilder> builders(format.columns.begin(), format.columns.end());
  RowScanner scanner(text, format.head.delimiter, begin);
  Piece piece;
  for (; scanner.next(limit); ++piece.rows) {
    checkWidth(format.head, scanner.cells());
    for (const Source& source : format.sources) {
      builders[source.column].add(scanner.cells()[source.cell], source, format.head.padded);
    }
  }
  for (ColumnBuilder& builder : builders) piece.columns.push_back(std::move(builder).finish());
  piece.end = scanner.offset();
  return piece;
}

}  // namespace pipec::data::csv
