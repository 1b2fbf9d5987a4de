#include "tools/data/csv/Format.h"

#include <algorithm>
#include <utility>

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledRows = 1000;

char customaryMark(char delimiter) { return delimiter == ';' ? ',' : '.'; }

bool bodyHas(const Head& head, const FileBytes& text, char letter) {
  Sweep sweep(text.mapped);
  for (size_t offset = head.body; offset < text.bytes.size(); sweep.reach(offset += Sweep::kStepBytes)) {
    if (text.bytes.substr(offset, Sweep::kStepBytes).find(letter) != std::string_view::npos) return true;
  }
  return false;
}

/// For each source, the first decimal mark that one of its cells shows.
std::vector<std::optional<char>> findMarks(const Format& format, const FileBytes& text) {
  std::vector<std::optional<char>> marks(format.sources.size());
  const Head& head = format.head;
  char unusual = otherMark(customaryMark(head.delimiter));
  // Looking on costs a second pass, which is worth it only while nothing is known and custom may be wrong.
  bool mustLookOn = unusual != head.delimiter && bodyHas(head, text, unusual);
  Sweep sweep(text.mapped);
  RowScanner scanner(text.bytes, head.delimiter, head.body);
  try {
    for (size_t row = 0; (row < kSampledRows || mustLookOn) && scanner.next(); ++row) {
      sweep.reach(scanner.offset());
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

void chooseNumerals(Format& format, const FileBytes& text) {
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

size_t lineOf(const FileBytes& text, const char* at) {
  size_t line = 1;
  char previous = '\0';
  forEachStep({{text.bytes.data(), at}, nullptr, text.mapped}, [&](std::string_view step) {
    if (std::exchange(previous, step.back()) == '\r' && step.front() == '\n') step.remove_prefix(1);
    line += lineOf(step, step.data() + step.size()) - 1;
  });
  return line;
}

}  // namespace pipec::data::csv
