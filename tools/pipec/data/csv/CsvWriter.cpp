#include "tools/pipec/data/Progress.h"
#include "tools/pipec/data/Refusal.h"
#include "tools/pipec/data/csv/Csv.h"
#include "tools/pipec/data/csv/Scalars.h"
#include "tools/pipec/data/csv/Table.h"
#include "tools/pipec/data/csv/Text.h"

namespace pipec::data {
namespace csv {
namespace {

class RowWriter {
 public:
  RowWriter(std::FILE* file, const rt::HostValue& value, char delimiter)
      : file_(file), value_(value), delimiter_(delimiter) {}

  void writeHeader(const Table& table) {
    // Names are identifiers, which a spreadsheet leaves alone.
    for (const std::string& name : table.names) (row_ += name) += delimiter_;
    endRow();
  }

  void writeRow(const Table& table, int64_t index) {
    if (table.isMatrix()) {
      auto [begin, end] = table.row.bounds(value_, index);
      for (int64_t i = begin; i < end; ++i) addCell(*table.columns[0], i);
    } else {
      for (const Layout* column : table.columns) addCell(*column, index);
    }
    endRow();
  }

 private:
  void addCell(const Layout& column, int64_t index) {
    if (column.isText()) {
      appendTextCell(row_, column.text(value_, index));
    } else {
      appendScalar(row_, column.type.scalar, column.word(value_, index));
    }
    row_ += delimiter_;
  }

  void endRow() {
    row_.back() = '\n';
    std::fwrite(row_.data(), 1, row_.size(), file_);
    row_.clear();
  }

  std::FILE* file_;
  const rt::HostValue& value_;
  char delimiter_;
  std::string row_;
};

}  // namespace
}  // namespace csv

void checkFitsCsv(const rt::Type& type) {
  Layout root(type);
  [[maybe_unused]] csv::Table table(root, "");
}

void writeCsv(std::FILE* file, const NamedValue& named, char delimiter) {
  Layout root(named.type);
  csv::Table table(root, named.name);
  int64_t rows = table.row.inArray ? root.bounds(named.value, 0).second : 1;
  csv::RowWriter writer(file, named.value, delimiter);
  if (!table.isMatrix()) {
    writer.writeHeader(table);
  } else if (rows > 0 && commonLength(table.row, named.value, 0, rows, "CSV or TSV") == 0) {
    refuse("a CSV or TSV file cannot hold empty rows: write .json instead");
  }
  Progress progress("writing", rows);
  for (int64_t i = 0; i < rows; ++i) {
    progress.reach(i);
    writer.writeRow(table, i);
  }
}

}  // namespace pipec::data
