#include "tools/data/csv/Csv.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/csv/Table.h"
#include "tools/data/csv/Text.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {
namespace csv {
namespace {

class TableWriter final : public ChunkWriter {
 public:
  TableWriter(std::FILE* file, const NamedValue& named, char separator, CsvGuard guard)
      : file_(file), root_(named.type), table_(root_, named.name), separator_(separator), guard_(guard) {
    if (table_.isMatrix()) return;
    // Names are identifiers, which a spreadsheet leaves alone.
    for (const std::string& name : table_.names) (row_ += name) += separator_;
    endRow();
  }

  void add(const rt::HostValue& chunk) override {
    const int64_t rows = table_.row.inArray ? root_.bounds(chunk, 0).second : 1;
    if (table_.isMatrix() && rows > 0) {
      width_.add(table_.row, chunk, 0, rows, "CSV or TSV");
      if (width_.get() == 0) refuse("a CSV or TSV file cannot hold empty rows: write .json instead");
    }
    Progress progress("writing", rows);
    for (int64_t i = 0; i < rows; ++i) {
      progress.reach(i);
      writeRow(chunk, i);
    }
  }

 private:
  void writeRow(const rt::HostValue& value, int64_t index) {
    if (table_.isMatrix()) {
      auto [begin, end] = table_.row.bounds(value, index);
      for (int64_t i = begin; i < end; ++i) addCell(*table_.columns[0], value, i);
    } else {
      for (const Layout* column : table_.columns) addCell(*column, value, index);
    }
    endRow();
  }

  void addCell(const Layout& column, const rt::HostValue& value, int64_t index) {
    if (column.isText()) {
      appendTextCell(row_, column.text(value, index), separator_, guard_);
    } else {
      appendScalar(row_, column.type, column.word(value, index));
    }
    row_ += separator_;
  }

  void endRow() {
    row_.back() = '\n';
    std::fwrite(row_.data(), 1, row_.size(), file_);
    row_.clear();
  }

  std::FILE* file_;
  Layout root_;
  Table table_;
  char separator_;
  CsvGuard guard_;
  CommonLength width_;
  std::string row_;
};

}  // namespace
}  // namespace csv

void checkFitsCsv(const rt::Type& type) {
  Layout root(type);
  [[maybe_unused]] csv::Table table(root, "");
}

std::unique_ptr<ChunkWriter> startCsv(std::FILE* file, const NamedValue& named, char separator,
                                      const FormatOptions& options) {
  return std::make_unique<csv::TableWriter>(file, named, separator, options.guard);
}

}  // namespace pipec::data
