// All that is decided about a table before its rows are parsed, so that any piece of them can be parsed alone.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/values/Type.h"
#include "tools/data/csv/Head.h"
#include "tools/data/csv/Numerals.h"
#include "tools/data/csv/Rows.h"
#include "tools/data/files/Disk.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {

/// A scalar type, or nothing for text.
using CellType = std::optional<Scalar>;

/// A cell of each row, and the column of the value that it is added to.
struct Source {
  size_t cell;
  size_t column;
  Numerals numerals;
};

struct Format {
  Head head;
  std::vector<CellType> columns;
  std::vector<Source> sources;
  FormatOptions options;
};

/// Sets each source's numerals, by what its own cells show, or else the other numbers, or else the delimiter.
void chooseNumerals(Format& format, const FileBytes& text);

/// As for a string, but leaves no mapped text in memory.
size_t lineOf(const FileBytes& text, const char* at);

/// Runs `action`, and turns a `Flaw` in `text` into a refusal that names its line and column.
template <typename Action>
auto locatingFlaws(const FileBytes& text, const Head& head, Action action) {
  try {
    return action();
  } catch (const Flaw& flaw) {
    bool named = flaw.cell < head.names.size() && !head.names[flaw.cell].empty();
    refuse("line {}, column {}{}: {}", lineOf(text, flaw.at), flaw.cell + 1,
           named ? " (" + cite(head.names[flaw.cell]) + ')' : "", flaw.what());
  }
}

}  // namespace pipec::data::csv
