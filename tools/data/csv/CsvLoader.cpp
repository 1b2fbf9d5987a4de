// Reading a table as the types that all of its cells suggest.
#include <algorithm>
#include <charconv>

#include "tools/data/csv/Body.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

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
    if (isMissing(cell)) {
      gaps_ = true;
    } else if (stop == cell.data() + cell.size()) {
      bool hasLeadingZero = cell.size() > 1 && cell[0] == '0';
      text_ = hasLeadingZero || error != std::errc();
      integers_ = true;
      hugeIntegers_ |= integer > kMaxExactInFloat || integer < -kMaxExactInFloat;
    } else if (isNumber(cell)) {
      (mayBeLabel(cell) ? labels_ : floats_) = true;
    } else if (isTruthValue(cell)) {
      bools_ = true;
    } else {
      const bool hasClock = cell.find(':') != std::string_view::npos;
      (!isTime(hasClock ? Time::Timestamp : Time::Date, cell) ? text_ : hasClock ? timestamps_ : dates_) = true;
    }
  }

  rt::Type type() const {
    const bool numbers = integers_ || floats_, times = dates_ || timestamps_;
    if (text_ || (labels_ && !numbers)) return textType();
    if (bools_ || times) {
      if (gaps_ || numbers || (bools_ && times)) return textType();
      return bools_ ? scalarType(Scalar::Bool) : rt::Type::of(timestamps_ ? Time::Timestamp : Time::Date);
    }
    if (integers_ && !floats_ && !labels_ && !gaps_) return scalarType(Scalar::I64);
    return hugeIntegers_ ? textType() : scalarType(Scalar::F64);
  }

 private:
  /// As an address or a telephone number is, whose digits come in threes by chance. Other numbers would tell.
  static bool mayBeLabel(std::string_view number) {
    const auto count = [&](char letter) { return std::ranges::count(number, letter); };
    return count(',') == 0 && (count('.') > 1 || (count('.') == 0 && count(' ') > 1));
  }

  bool gaps_ = false;
  bool bools_ = false;
  bool integers_ = false;
  bool hugeIntegers_ = false;
  bool floats_ = false;
  bool labels_ = false;
  bool dates_ = false;
  bool timestamps_ = false;
  bool text_ = false;
};

rt::Type inferRow(const Head& head, std::string_view text, const FormatOptions& options) {
  std::vector<Evidence> columns(head.minCells);
  Progress progress("inferring types", text.size());
  for (RowScanner scanner(text, head.separator, head.body, options); scanner.next(); progress.reach(scanner.offset())) {
    if (scanner.isBlank() && !mayBeMissing(scanner, text, head, options)) continue;
    const host::Buffer<Cell>& cells = scanner.cells();
    for (size_t i = 0; i < std::min(cells.size(), columns.size()); ++i) columns[i].add(trim(cells[i].raw));
  }
  std::vector<rt::Type> fields;
  for (const Evidence& column : columns) fields.push_back(column.type());
  if (head.names.empty() && fields.size() == 1) return fields[0];
  std::vector<std::string> names;
  for (const std::string& name : head.names) names.push_back(lowerCase(name));
  names.resize(fields.size());
  return recordType(fieldNamesOf(names), fields);
}

}  // namespace
}  // namespace csv

TypedValue loadCsv(const FileBytes& text, char separator, const FormatOptions& options) {
  csv::Head head{};
  try {
    head = csv::findHead(text.bytes, separator, nullptr, options);
    if (head.maxCells == 0) refuse("the file is empty");
    head.maxCells = head.minCells;
    const rt::Type type = arrayType(csv::inferRow(head, text.bytes, options));
    const auto format = std::make_shared<csv::Format>(type, "", text, options);
    format->head = head;
    for (size_t i = 0; i < head.minCells; ++i) format->sources.push_back({i, i});
    chooseStyles(*format);
    return {type, readBody(format)->whole()};
  } catch (const csv::Flaw& flaw) {
    flaw.report(text, head.names);
  }
}

}  // namespace pipec::data
