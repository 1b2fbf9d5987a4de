#include "tools/data/csv/Head.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "tools/data/csv/Csv.h"
#include "tools/data/csv/Sample.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace csv {
namespace {

using Rows = std::span<const Row>;

constexpr int kFirstYear = 1800, kLastYear = 2200;

/// A column's cells, less those that are missing.
std::vector<Cell> columnOf(Rows rows, size_t cell) {
  std::vector<Cell> cells;
  for (const Row& row : rows) {
    if (cell < row.cells.size() && !isMissing(trim(row.cells[cell].raw))) cells.push_back(row.cells[cell]);
  }
  return cells;
}

bool holdsValues(Rows rows, size_t cell) {
  const std::vector<Cell> cells = columnOf(rows, cell);
  return !cells.empty() && std::ranges::find(cells, Content::Word, contentOf) == cells.end();
}

bool isNumeric(Cell cell) { return isNumber(trim(cell.raw)); }
bool hasDecimals(Cell cell) { return cell.raw.find_first_of(".,") != std::string_view::npos && isNumeric(cell); }

/// -1 for anything but digits.
int wholeNumberOf(Cell cell) {
  const std::string_view text = trim(cell.raw);
  int number = -1;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : -1;
}

bool isYear(Cell cell) { return wholeNumberOf(cell) >= kFirstYear && wholeNumberOf(cell) <= kLastYear; }

/// `body` has the rows after the header, or all of them if there is none.
Head headOf(const Sample& sample, const Row* header, Rows body) {
  const Row& first = header ? *header : body[0];
  Head head{.separator = sample.separator,
            .minCells = std::max<size_t>(first.reach(), 1),
            .maxCells = first.cells.size(),
            .start = first.start,
            .body = header ? first.end : first.start};
  if (header) {
    head.names = first.texts();
    if (!sample.comments.empty()) head.body = std::max(head.body, sample.comments.back().end);
    auto isPadded = [](Cell cell) { return cell.quoted || cell.raw.starts_with(' ') || cell.raw.ends_with(' '); };
    auto named = std::span(first.cells).first(head.minCells);
    head.padded = named.size() > 1 && !named[1].quoted && std::ranges::all_of(named.subspan(1), isPadded);
  }
  head.onlyFloats = true;
  for (size_t i = 0; i < head.minCells && head.onlyFloats; ++i) {
    const std::vector<Cell> cells = columnOf(body, i);
    head.onlyFloats = std::ranges::any_of(cells, hasDecimals) && std::ranges::all_of(cells, isNumeric);
  }
  return head;
}

/// Whether a row of words follows a gap, and parts numbers in a column below it from none above.
bool startsTable(Rows rows, size_t index) {
  const Row& row = rows[index];
  if (!row.followsGap || row.has(Content::Value)) return false;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const bool parts = contentOf(row.cells[i]) == Content::Word && holdsValues(rows.subspan(index + 1), i);
    if (parts && std::ranges::none_of(columnOf(rows.first(index), i), isNumeric)) return true;
  }
  return false;
}

/// Spreadsheets pad a title to the table's width, so a full row is one that reaches as far as most do.
size_t firstFullRow(const Sample& sample) {
  for (size_t i = 1; i < sample.rows.size(); ++i) {
    if (sample.rows[i].cells.size() == sample.width && startsTable(sample.rows, i)) return i;
  }
  std::vector<size_t> reaches;
  for (const Row& row : sample.rows) {
    if (row.cells.size() == sample.width) reaches.push_back(row.reach());
  }
  std::ranges::sort(reaches);
  const size_t usual = reaches.empty() ? 0 : reaches[reaches.size() / 2];
  return std::ranges::find_if(sample.rows, [&](const Row& row) { return row.reach() >= usual; }) - sample.rows.begin();
}

/// Tells titles, the header and data apart. The surest sign is a word in a column of numbers or dates.
class Shape {
 public:
  Shape(std::string_view text, const Sample& sample, const Table* table, const FormatOptions& options)
      : text_(text),
        sample_(sample),
        rows_(sample.rows),
        table_(table),
        options_(options),
        full_(firstFullRow(sample)) {
    const Row& row = rows_[full_];
    const bool isMatrix = table && table->isMatrix();
    const bool inOrder = table && row.reach() <= table->columns.size() && table->columns.size() <= row.cells.size();
    for (size_t i = 0; i < row.cells.size(); ++i) {
      valued_.push_back(inOrder ? i < table->columns.size() && table->columns[i]->isScalar()
                                : isMatrix || holdsValues(rows_.subspan(full_ + 1), i));
    }
  }

  /// Whether the separator is only text inside the cells of one column, whose name would else be taken for a title.
  bool isOneColumn(char usual) const {
    if (options_.separator || sample_.width == 1) return false;
    const Row& row = rows_[full_];
    const bool single = table_ && !table_->isMatrix() && table_->columns.size() == 1;
    const std::string_view last = text_.substr(rows_.back().start, rows_.back().end - rows_.back().start);
    const bool isOneNumber = isNumber(trim(last.substr(0, last.find_first_of("\r\n"))));
    if (single && sample_.separator == kSpaces && table_->columns[0]->type.isTime()) return true;
    if (table_ && !single) return false;
    if (rows_[0].cells.size() == 1 && full_ > 0 && !row.followsGap && !cannotBeData(row)) {
      if (single || sample_.separator == '|') return true;
      if (!isOneNumber && (sample_.separator == usual || row.has(Content::Value))) return false;
    } else if (!isOneNumber || sample_.separator != kSpaces || usual == kSpaces || !cannotBeData(row)) {
      return false;
    }
    throw Flaw(&text_[rows_.back().start], 0,
               "the row could be one cell or several: choose with --csv-separator none, or name the separator");
  }

  Head head() const {
    const bool headed = isHeader(full_);
    const Rows above = rows_.first(full_);
    const bool startsWithWord = full_ > 0 && !above[0].has(Content::Value);
    const bool titled = (startsWithWord && (headed || rows_[full_].followsGap)) ||
                        std::ranges::all_of(above, [&](const Row& row) { return isTitle(row); });
    const size_t first = titled ? full_ : 0;
    const Row* header = (titled ? headed : isHeader(0)) ? &rows_[first] : nullptr;
    const Rows body = rows_.subspan(first + (header ? 1 : 0));
    Head head = headOf(sample_, header ? header : namingComment(), body);
    for (const Row& row : body) head.minCells = std::clamp(row.reach(), head.minCells, head.maxCells);
    return head;
  }

 private:
  bool cannotBeData(const Row& row) const {
    for (size_t i = 0; i < std::min(row.cells.size(), valued_.size()); ++i) {
      if (valued_[i] && contentOf(row.cells[i]) == Content::Word) return true;
    }
    return false;
  }

  bool isTitle(const Row& row) const {
    return cannotBeData(row) && (row.reach() == 1 || row.cells.size() != sample_.width || &row != &rows_[0]);
  }

  /// NumPy writes the names as a comment.
  const Row* namingComment() const {
    if (sample_.comments.empty()) return nullptr;
    const Row& last = sample_.comments.back();
    const bool fits = full_ == 0 && last.cells.size() == rows_[0].cells.size() && !last.has(Content::Value);
    return fits ? &last : nullptr;
  }

  bool isHeader(size_t index) const {
    if (options_.hasHeader) return *options_.hasHeader;
    const Row& row = rows_[index];
    const Rows below = rows_.subspan(index + 1);
    const auto isName = [](Cell cell) { return contentOf(cell) != Content::Value || isYear(cell); };
    if (cannotBeData(row) && std::ranges::all_of(row.cells, isName)) return true;
    // A declared type refuses such a row, where an inferred one would keep the word as text.
    if (cannotBeData(row)) {
      if (table_ || std::ranges::any_of(row.cells, hasDecimals)) return false;
      return std::ranges::none_of(row.cells, isNumeric) || unsure(row);
    }
    if (hasYearsForNames(row, below)) return (!table_ && row.has(Content::Word)) || unsure(row);
    if (hasPositionsForNames(row, below)) return unsure(row);
    if (std::ranges::count(valued_, true) > 0 || row.has(Content::Value) || !row.has(Content::Word)) return false;
    return sample_.width == 1 || !namingComment() || unsure(row);
  }

  /// Years above decimals, or several years above other numbers.
  static bool hasYearsForNames(const Row& row, Rows below) {
    size_t years = 0;
    bool decimals = true;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (contentOf(row.cells[i]) != Content::Value) continue;
      const std::vector<Cell> cells = columnOf(below, i);
      if (!isYear(row.cells[i]) || cells.empty()) return false;
      if (2 * std::ranges::count_if(cells, isYear) >= std::ssize(cells)) return false;
      decimals &= std::ranges::all_of(cells, hasDecimals);
      ++years;
    }
    return years > (decimals ? 0 : 1);
  }

  /// pandas calls columns 0, 1, 2, and may put an index with no name before them.
  static bool hasPositionsForNames(const Row& row, Rows below) {
    const bool indexed = row.cells.size() > 1 && row.cells[0].isBlank();
    for (size_t i = indexed; i < row.cells.size(); ++i) {
      const std::vector<Cell> cells = columnOf(below, i);
      if (wholeNumberOf(row.cells[i]) != static_cast<int>(i - indexed) || cells.empty()) return false;
      if (indexed ? wholeNumberOf(below[0].cells[0]) != 0 : !std::ranges::all_of(cells, hasDecimals)) return false;
    }
    return true;
  }

  [[noreturn]] bool unsure(const Row& row) const { throw Flaw(&text_[row.start], 0, kHeaderOrData); }

  std::string_view text_;
  const Sample& sample_;
  Rows rows_;
  const Table* table_;
  const FormatOptions& options_;
  size_t full_;
  std::vector<bool> valued_;  ///< Whether each column is of numbers, dates or truth values.
};

}  // namespace

Head findNamedHead(std::string_view text, char usual, std::span<const std::string> fields,
                   const FormatOptions& options) {
  Head head{usual};
  std::tuple<size_t, bool, bool, bool, size_t, bool, size_t> best;
  for (const Sample& sample : takeSamples(text, usual, fields.size() > 1, options)) {
    const auto consider = [&](const Row& row, bool isComment, Rows body) {
      const LooseNames names(row.texts());
      const size_t found = std::ranges::count_if(fields, [&](auto& field) { return !names.find(field).empty(); });
      const auto fits = [&](const Row& other) {
        return other.reach() <= row.cells.size() && other.cells.size() >= row.reach();
      };
      // A title may be the very name of the only field, or have the names among its words.
      const bool isWide = row.reach() > 1 && (sample.separator != kSpaces || row.cells.size() == sample.width);
      const bool fitsNext = body.empty() || fits(body[0]);
      const std::tuple rank(found, !isComment, isWide, fitsNext, text.size() - row.start,
                            std::ranges::all_of(body, fits), row.cells.size());
      if (rank > best) std::tie(best, head) = std::pair(rank, headOf(sample, &row, body));
      return found == fields.size() && isWide;
    };
    const Rows rows = sample.rows;
    for (const Row& comment : sample.comments) consider(comment, true, rows);
    for (size_t i = 0; i < rows.size() && !consider(rows[i], false, rows.subspan(i + 1));) ++i;
  }
  return head;
}

Head findHead(std::string_view text, char usual, const Table* table, const FormatOptions& options) {
  const bool several = table && table->columns.size() > 1;
  Sample sample = std::move(takeSamples(text, usual, several, options)[0]);
  // A tab may be just one of the gaps between columns.
  if (several && usual == kSpaces && !options.separator && sample.separator == '\t' &&
      sample.width < table->columns.size())
    sample = takeSample(text, kSpaces, options);
  if (sample.rows.empty()) return {.separator = usual, .start = text.size(), .body = text.size()};
  if (Shape(text, sample, table, options).isOneColumn(usual)) sample = takeSample(text, kNoSeparator, options);
  return Shape(text, sample, table, options).head();
}

}  // namespace csv

bool resemblesTable(std::string_view text, char separator, const FormatOptions& options) {
  const csv::Sample sample = std::move(csv::takeSamples(text, separator, false, options)[0]);
  const csv::Rows later = std::span(sample.rows).subspan(sample.rows.size() / 2);
  const auto fits = [&](const csv::Row& row) { return row.cells.size() == sample.width; };
  for (size_t cell = 0; cell < sample.width; ++cell) {
    if (csv::holdsValues(later, cell)) return std::ranges::all_of(later, fits);
  }
  return sample.separator == '\t' && sample.width > 1 && std::ranges::all_of(sample.rows, fits);
}

}  // namespace pipec::data
