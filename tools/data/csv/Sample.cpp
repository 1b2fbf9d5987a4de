#include "tools/data/csv/Sample.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "tools/data/csv/Scalars.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledRows = 100;
/// A tab or a semicolon in every row is seldom there by chance, whereas a comma may be a decimal mark.
constexpr std::string_view kSeparators = "\t;,| ";

/// As `#id`, `#ff0000`, `#N/A` and `#1 hit` are not.
bool isComment(std::string_view line) {
  if (!line.starts_with('#') || (line.size() > 1 && isDigit(line[1]))) return false;
  const std::string_view cell = line.substr(0, line.find_first_of("\t;,|"));
  return cell.find_first_of(" :=#", 1) != cell.npos || line.find_first_not_of("#\r\n") == line.npos;
}

/// A line whose quotes do not pair up may be a title, or a sign of the wrong separator, so it counts as one cell.
Row readRow(std::string_view text, char separator, const FormatOptions& options, size_t start) {
  RowScanner scanner(text, separator, start, options);
  try {
    scanner.next();
    return {scanner.cells(), start, scanner.offset()};
  } catch (const Flaw&) {
    return {{{text.substr(start, nextLine(text, start) - start)}}, start, nextLine(text, start)};
  }
}

/// R gives each row a name, and by default gives their column none, nor even an empty cell.
bool lacksCornerCell(const Sample& sample) {
  const std::vector<Row>& rows = sample.rows;
  if (rows.size() < 2 || !rows[1].has(Content::Value)) return false;
  bool quoted = std::ranges::all_of(rows[0].cells, &Cell::quoted);
  bool counted =
      (sample.separator == '\t' || sample.separator == kSpaces) && rows[0].cells.size() > 1 && rows.size() > 2;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].reach() != rows[0].cells.size() + 1) return false;
    quoted &= rows[i].cells[0].quoted;
    counted &= rows[i].cells[0].raw == std::to_string(i);
  }
  return quoted || counted;
}

void measure(Sample& sample) {
  std::map<size_t, size_t> counts;
  size_t most = 0, width = 1;
  for (const Row& row : sample.rows) {
    const size_t cells = row.cells.size();
    if (cells > 1 && ++counts[cells] > most) std::tie(most, width) = std::pair(counts[cells], cells);
  }
  const bool prevails = 2 * most > sample.rows.size() || (most > 1 && sample.rows.back().cells.size() == width);
  if (prevails) std::tie(sample.regularRows, sample.width) = std::pair(most, width);
}

bool hasStrayQuote(const Row& row) {
  return std::ranges::any_of(row.cells, [](Cell cell) { return !cell.quoted && cell.raw.find('"') != cell.raw.npos; });
}

/// The wrong separator takes each line of a quoted cell for a row, and may so find more rows than the right one.
auto likelihood(const Sample& sample, char usual) {
  const bool prevails = sample.regularRows > 0;
  const bool mayBeText = sample.separator == kSpaces && usual != kSpaces;
  return std::tuple(prevails && std::ranges::none_of(sample.rows, hasStrayQuote), prevails && !mayBeText,
                    sample.regularRows, !prevails && sample.separator == usual,
                    kSeparators.size() - kSeparators.find(sample.separator));
}

bool endsInNumbers(const Sample& sample) {
  return std::ranges::all_of(std::span(sample.rows).subspan(sample.rows.size() / 2), [](const Row& row) {
    return std::ranges::all_of(row.cells, [](Cell cell) { return isMissing(cell.raw) || isNumber(cell.raw); });
  });
}

}  // namespace

Content contentOf(Cell cell) {
  constexpr int kLettersOfAWord = 3;
  const std::string_view text = trim(cell.raw);
  if (isMissing(text)) return Content::Missing;
  const size_t digit = text.find_first_not_of("+-.");
  const bool seemsNumber =
      digit != text.npos && isDigit(text[digit]) && std::ranges::count_if(text, isLetter) < kLettersOfAWord;
  const bool isValue = seemsNumber || isNumber(text) || isTruthValue(text) || isTime(Time::Timestamp, text);
  return isValue ? Content::Value : Content::Word;
}

size_t Row::reach() const {
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](Cell cell) { return !trim(cell.raw).empty(); });
}

bool Row::has(Content content) const { return std::ranges::find(cells, content, contentOf) != cells.end(); }

std::vector<std::string> Row::texts() const {
  std::vector<std::string> texts;
  host::Bytes scratch;
  for (const Cell cell : cells) texts.emplace_back(trim(cell.text(scratch)));
  return texts;
}

Sample takeSample(std::string_view text, char separator, const FormatOptions& options, size_t offset) {
  Sample sample{separator};
  for (bool gap = false; offset < text.size() && sample.rows.size() < kSampledRows;) {
    const std::string_view toLineEnd = text.substr(0, nextLine(text, offset));
    const bool comment = sample.rows.empty() && isComment(toLineEnd.substr(offset));
    Row row = comment ? readRow(toLineEnd, separator, options,
                                std::min(text.find_first_not_of("# ", offset), toLineEnd.size()))
                      : readRow(text, separator, options, offset);
    offset = row.end;
    row.followsGap = std::exchange(gap, std::ranges::all_of(row.cells, &Cell::isBlank));
    if (sample.comments.size() == kSampledRows) sample.comments.erase(sample.comments.begin());
    if (!gap) (comment ? sample.comments : sample.rows).push_back(std::move(row));
  }
  if (lacksCornerCell(sample)) sample.rows[0].cells.insert(sample.rows[0].cells.begin(), Cell{});
  measure(sample);
  return sample;
}

std::vector<Sample> takeSamples(std::string_view text, char usual, bool several, const FormatOptions& options) {
  // Excel's way to name the separator.
  constexpr std::string_view kHint = "sep=";
  const std::string_view hint = text.substr(0, text.find_first_of("\r\n"));
  if (hint.starts_with(kHint) && hint.size() == kHint.size() + 1 && kSeparators.find(hint.back()) != hint.npos) {
    return {takeSample(text, options.separator.value_or(hint.back()), options, hint.size())};
  }
  if (options.separator) return {takeSample(text, *options.separator, options)};
  std::vector<Sample> samples;
  for (const char separator : kSeparators) samples.push_back(takeSample(text, separator, options));
  const Sample& spaced = samples.back();
  if (spaced.regularRows == 0 || !(several || usual == kSpaces || endsInNumbers(spaced))) samples.pop_back();
  std::ranges::sort(samples, std::greater(), [&](const Sample& sample) { return likelihood(sample, usual); });
  return samples;
}

}  // namespace pipec::data::csv
