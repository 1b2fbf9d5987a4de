// Reading a table as the types that all of its cells suggest.
#include <algorithm>
#include <charconv>

#include "tools/data/csv/Body.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/files/Progress.h"

namespace pipec::data {
namespace csv {
namespace {

constexpr int64_t kMaxExactInFloat = int64_t{1} << 53;

/// What a column's cells have been so far. Where a number would lose something, the column is text.
class Evidence {
 public:
  void add(std::string_view cell) {
    if (text_) return;
    int64_t integer = 0;
    auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), integer);
    if (cell.empty()) {
      blanks_ = true;
    } else if (stop == cell.data() + cell.size()) {
      bool hasLeadingZero = cell.size() > 1 && cell[0] == '0';
      text_ = hasLeadingZero || error != std::errc();
      integers_ = true;
      hugeIntegers_ |= integer > kMaxExactInFloat || integer < -kMaxExactInFloat;
    } else {
      (isNumber(cell) ? floats_ : isTruthValue(cell) ? bools_ : text_) = true;
    }
  }

  CellType type() const {
    if (text_) return std::nullopt;
    if (bools_) return blanks_ || integers_ || floats_ ? CellType() : Scalar::Bool;
    if (integers_ && !floats_ && !blanks_) return Scalar::I64;
    return hugeIntegers_ ? CellType() : Scalar::F64;
  }

 private:
  bool blanks_ = false;
  bool bools_ = false;
  bool integers_ = false;
  bool hugeIntegers_ = false;
  bool floats_ = false;
  bool text_ = false;
};

Format inferFormat(const Head& head, std::string_view text) {
  std::vector<Evidence> columns(head.minCells);
  Progress progress("inferring types", text.size());
  for (RowScanner scanner(text, head.delimiter, head.body); scanner.next(); progress.reach(scanner.offset())) {
    const host::Buffer<Cell>& cells = scanner.cells();
    for (size_t i = 0; i < std::min(cells.size(), columns.size()); ++i) columns[i].add(trim(cells[i].raw));
  }
  Format format{head};
  for (size_t i = 0; i < columns.size(); ++i) {
    format.columns.push_back(columns[i].type());
    format.sources.push_back({i, i});
  }
  chooseNumerals(format, {text});
  return format;
}

rt::Type rowType(const Format& format) {
  std::vector<rt::Type> fields;
  for (CellType column : format.columns) fields.push_back(column ? scalarType(*column) : textType());
  if (format.head.names.empty() && fields.size() == 1) return fields[0];
  std::vector<std::string> names;
  for (const std::string& name : format.head.names) names.push_back(lowerCase(name));
  names.resize(fields.size());
  return recordType(fieldNamesOf(names), fields);
}

}  // namespace
}  // namespace csv

TypedValue loadCsv(std::string_view text, char delimiter, const FormatOptions& options) {
  auto findHead = [&] { return csv::findHead(text, delimiter, csv::MixedRow::NeedsProof); };
  csv::Head head = csv::locatingFlaws({text}, {delimiter}, findHead);
  if (head.maxCells == 0) refuse("the file is empty");
  return locatingFlaws({text}, head, [&] {
    csv::Format format = csv::inferFormat(head, text);
    format.options = options;
    return TypedValue{arrayType(csv::rowType(format)), parseBody(format, text)};
  });
}

}  // namespace pipec::data
