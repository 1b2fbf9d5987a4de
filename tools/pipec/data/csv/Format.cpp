#include "tools/pipec/data/csv/Format.h"

#include <algorithm>

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledRows = 1000;

char customaryMark(char delimiter) { return delimiter == ';' ? ',' : '.'; }

/// For each source, the first decimal mark that one of its cells shows.
std::vector<std::optional<char>> findMarks(const Format& format, std::string_view text) {
  std::vector<std::optional<char>> marks(format.sources.size());
  const Head& head = format.head;
  char unusual = otherMark(customaryMark(head.delimiter));
  // Looking on costs a second pass, which is worth it only while nothing is known and custom may be wrong.
  bool mustLookOn = unusual != head.delimiter && text.find(unusual, head.body) != std::string_view::npos;
  RowScanner scanner(text, head.delimiter, head.body);
  try {
    for (size_t row = 0; (row < kSampledRows || mustLookOn) && scanner.next(); ++row) {
      for (size_t i = 0; i < marks.size(); ++i) {
        const Source& source = format.sources[i];
        if (marks[i] || !format.columns[source.column] || source.cell >= scanner.cells().size()) continue;
        marks[i] = markShownBy(trim(scanner.cells()[source.cell].raw));
        if (marks[i]) mustLookOn = false;
      }
    }
  } catch (const Flaw&) {
    // Parsing will report it, unless it finds an earlier one.
  }
  return marks;
}

}  // namespace

void chooseNumerals(Format& format, std::string_view text) {
  std::vector<std::optional<char>> marks = findMarks(format, text);
  bool points = std::ranges::count(marks, std::optional('.')) > 0;
  bool commas = std::ranges::count(marks, std::optional(',')) > 0;
  bool agreed = points != commas;
  char common = !agreed ? customaryMark(format.head.delimiter) : points ? '.' : ',';
  for (size_t i = 0; i < marks.size(); ++i) {
    CellType type = format.columns[format.sources[i].column];
    format.sources[i].numerals = {marks[i].value_or(common), marks[i] || (agreed && type && isInteger(*type))};
  }
}

}  // namespace pipec::data::csv
