#include "tools/data/csv/Head.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "tools/data/csv/Rows.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledRows = 100;
/// A tab or a semicolon in every row is seldom there by chance, whereas a comma may be a decimal mark.
constexpr std::string_view kDelimiters = "\t;,|";

struct Row {
  host::Buffer<Cell> cells;
  size_t start;
  size_t end;

  /// The number of cells up to the last that holds anything.
  size_t reach() const {
    auto last = std::find_if(cells.rbegin(), cells.rend(), [](Cell cell) { return !trim(cell.raw).empty(); });
    return cells.rend() - last;
  }

  std::vector<std::string> texts() const {
    std::vector<std::string> texts;
    for (Cell cell : cells) {
      host::Bytes text;
      Cell{trim(cell.raw), cell.quoted}.appendTo(text);
      texts.emplace_back(text);
    }
    return texts;
  }
};

/// The first rows, as one delimiter cuts them.
struct Sample {
  char delimiter;
  std::vector<Row> rows;
};

/// A line whose quotes do not pair up may be a title, or a sign of the wrong delimiter, so it counts as one cell.
Sample takeSample(std::string_view text, char delimiter, size_t offset) {
  Sample sample{delimiter};
  while (sample.rows.size() < kSampledRows) {
    RowScanner scanner(text, delimiter, offset);
    try {
      if (!scanner.next()) break;
      sample.rows.push_back({scanner.cells(), scanner.rowStart(), scanner.offset()});
    } catch (const Flaw&) {
      size_t start = scanner.rowStart();
      size_t end = nextLine(text, start);
      sample.rows.push_back({{{text.substr(start, end - start)}}, start, end});
    }
    offset = sample.rows.back().end;
  }
  return sample;
}

/// One for each delimiter that the text may have, with `usual` first. Excel's `sep=;` line leaves only one.
std::vector<Sample> takeSamples(std::string_view text, char usual) {
  constexpr std::string_view kHint = "sep=";
  std::string_view hint = text.substr(0, text.find_first_of("\r\n"));
  if (hint.starts_with(kHint) && hint.size() == kHint.size() + 1 && kDelimiters.find(hint.back()) != hint.npos) {
    return {takeSample(text, hint.back(), hint.size())};
  }
  std::vector<Sample> samples{takeSample(text, usual, 0)};
  for (char delimiter : kDelimiters) {
    if (delimiter != usual) samples.push_back(takeSample(text, delimiter, 0));
  }
  return samples;
}

Head headAt(const Row& row, char delimiter, bool isHeader) {
  Head head{.delimiter = delimiter, .minCells = row.cells.size(), .maxCells = row.cells.size(), .start = row.start};
  head.body = isHeader ? row.end : row.start;
  if (!isHeader) return head;
  head.names = row.texts();
  head.minCells = std::max<size_t>(row.reach(), 1);
  auto isPadded = [](Cell cell) { return cell.quoted || cell.raw.starts_with(' ') || cell.raw.ends_with(' '); };
  auto named = std::span(row.cells).first(head.minCells);
  head.padded = named.size() > 1 && !named[1].quoted && std::ranges::all_of(named.subspan(1), isPadded);
  return head;
}

struct Width {
  size_t cells = 1;
  size_t rows = 0;  ///< That have so many cells, or 0 if the delimiter does not seem to be the table's.
};

Width commonWidth(const std::vector<Row>& rows) {
  std::map<size_t, size_t> counts;
  Width width;
  for (const Row& row : rows) {
    size_t cells = row.cells.size();
    if (cells > 1 && ++counts[cells] > width.rows) width = {cells, counts[cells]};
  }
  bool prevails = 2 * width.rows > rows.size() || (width.rows > 1 && rows.back().cells.size() == width.cells);
  return prevails ? width : Width{};
}

bool hasStrayQuote(const Row& row) {
  return std::ranges::any_of(row.cells, [](Cell cell) { return !cell.quoted && cell.raw.find('"') != cell.raw.npos; });
}

/// The wrong delimiter takes each line of a quoted cell for a row, and may so find more rows than the right one.
const Sample& mostRegular(const std::vector<Sample>& samples) {
  return *std::ranges::max_element(samples, {}, [](const Sample& sample) {
    size_t rows = commonWidth(sample.rows).rows;
    bool explainsQuotes = rows > 0 && std::ranges::none_of(sample.rows, hasStrayQuote);
    return std::tuple(explainsQuotes, rows, rows > 0 ? kDelimiters.size() - kDelimiters.find(sample.delimiter) : 0);
  });
}

/// Spreadsheets pad a title to the table's width, so a full row is one that reaches as far as most do.
size_t firstFullRow(const std::vector<Row>& rows) {
  size_t width = commonWidth(rows).cells;
  std::vector<size_t> reaches;
  for (const Row& row : rows) {
    if (row.cells.size() == width) reaches.push_back(row.reach());
  }
  std::ranges::sort(reaches);
  size_t usual = reaches.empty() ? 0 : reaches[reaches.size() / 2];
  return std::ranges::find_if(rows, [&](const Row& row) { return row.reach() >= usual; }) - rows.begin();
}

/// Takes in dates and mistyped numbers, so that a first row of those is never dropped as a header.
bool isValue(Cell cell) {
  std::string_view text = trim(cell.raw);
  size_t digit = text.find_first_not_of("+-.");
  return (digit != text.npos && isDigit(text[digit])) || isNumber(text) || isTruthValue(text);
}

bool isWord(Cell cell) { return !trim(cell.raw).empty() && !isValue(cell); }

bool isHeader(std::span<const Row> rows, MixedRow mixed) {
  const host::Buffer<Cell>& cells = rows[0].cells;
  if (std::ranges::none_of(cells, isWord)) return false;
  if (std::ranges::none_of(cells, isValue)) return true;
  if (mixed == MixedRow::IsData) return false;
  for (size_t i = 0; rows.size() > 1 && i < std::min(cells.size(), rows[1].cells.size()); ++i) {
    if (isWord(cells[i]) && isValue(rows[1].cells[i])) return true;
  }
  auto value = std::ranges::find_if(cells, isValue);
  throw Flaw(value->raw.data(), value - cells.begin(),
             cite(value->raw) + " could be a name or a value: give the file a header whose names start with letters");
}

}  // namespace

Head findNamedHead(std::string_view text, char delimiter, std::span<const std::string> fields) {
  Head head{delimiter};
  std::tuple<size_t, bool, size_t, size_t> best;
  for (const Sample& sample : takeSamples(text, delimiter)) {
    for (const Row& row : sample.rows) {
      const LooseNames names(row.texts());
      size_t found = std::ranges::count_if(fields, [&](auto& field) { return !names.find(field).empty(); });
      // A title may be the very name of the only field.
      std::tuple rank(found, row.reach() > 1, text.size() - row.start, row.cells.size());
      if (rank > best) {
        best = rank;
        head = headAt(row, sample.delimiter, true);
      }
      if (found == fields.size() && row.reach() > 1) break;
    }
  }
  return head;
}

Head findHead(std::string_view text, char delimiter, MixedRow mixed) {
  std::vector<Sample> samples = takeSamples(text, delimiter);
  const Sample& sample = mostRegular(samples);
  std::span<const Row> rows = sample.rows;
  if (rows.empty()) return {.delimiter = delimiter, .start = text.size(), .body = text.size()};
  size_t full = firstFullRow(sample.rows);
  // Only a header shows that the rows above it are not data.
  bool titled = full > 0 && std::ranges::none_of(rows[full].cells, isValue) && !isValue(rows[0].cells[0]);
  if (titled) rows = rows.subspan(full);
  return headAt(rows[0], sample.delimiter, isHeader(rows, mixed));
}

}  // namespace pipec::data::csv
