// A table's first rows, and the separator that cuts them best.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/data/csv/Rows.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

/// A value is also what only looks like a number or date, so that a mistyped one is never dropped as a name.
enum class Content : uint8_t { Missing, Value, Word };

Content contentOf(Cell cell);

struct Row {
  host::Buffer<Cell> cells;
  size_t start = 0;
  size_t end = 0;
  bool followsGap = false;  ///< Whether a blank row is above it.

  /// The number of cells up to the last that holds anything.
  size_t reach() const;
  bool has(Content content) const;
  std::vector<std::string> texts() const;
};

struct Sample {
  char separator;
  std::vector<Row> comments;  ///< The last of the lines with `#` at the top, without that sign.
  std::vector<Row> rows;      ///< None is blank.
  size_t width = 1;           ///< The most common number of cells above 1.
  size_t regularRows = 0;     ///< That have so many, or 0 if the separator does not seem to be the table's.
};

Sample takeSample(std::string_view text, char separator, const FormatOptions& options, size_t offset = 0);

/// One for each separator that the text may have, the likeliest first. If `usual` is not `kSpaces`, spaces part only
/// numbers, unless `several` columns are expected.
std::vector<Sample> takeSamples(std::string_view text, char usual, bool several, const FormatOptions& options);

}  // namespace pipec::data::csv
