// All that is decided about a table before its rows are parsed, so that any piece of them can be parsed alone.
#pragma once

#include <memory>
#include <vector>

#include "tools/data/csv/Head.h"
#include "tools/data/csv/Rows.h"
#include "tools/data/csv/Scalars.h"
#include "tools/data/csv/Table.h"

namespace pipec::data::csv {

/// A cell of each row, and the column of the table that it is added to.
struct Source {
  size_t cell;
  size_t column;
  Style style;
};

struct Format {
  /// The type must outlive it.
  Format(const rt::Type& type, const std::string& name, FileBytes text, FormatOptions options)
      : root(type), table(root, name), text(std::move(text)), options(std::move(options)) {}
  Format(const Format&) = delete;

  const rt::Type& typeOf(const Source& source) const { return table.columns[source.column]->type; }

  Layout root;
  Table table;
  FileBytes text;
  FormatOptions options;
  Head head{};
  std::vector<Source> sources;
};

/// Sets each source's style: by the options, or else by what its own cells show, or else by the other columns.
void chooseStyles(Format& format);

/// Whether the blank row that `scanner` has just read may be one of missing values, and not a gap in the table.
bool mayBeMissing(const RowScanner& scanner, std::string_view text, const Head& head, const FormatOptions& options);

}  // namespace pipec::data::csv
