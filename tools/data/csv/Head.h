// Finding a table's separator and header among the first rows of its text.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/data/csv/Table.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

struct Head {
  char separator;
  std::vector<std::string> names;  ///< Empty if there is no header.
  size_t minCells = 0;             ///< The table's columns, less any empty ones at the end.
  size_t maxCells = 0;             ///< Any further cells must be blank.
  bool padded = false;             ///< Whether spaces around cells are layout, as they are in the header.
  bool onlyFloats = false;         ///< Whether each column of the first rows has decimals, and nothing but numbers.
  size_t start = 0;                ///< The offset of the header, or else of the body.
  size_t body = 0;
};

/// The header is the first row that has most of `fields`, which may be none of them. The rows above it are titles.
Head findNamedHead(std::string_view text, char usual, std::span<const std::string> fields,
                   const FormatOptions& options);

/// Goes by the table's shape, and by the types of `table`, which is null if they are to be inferred. Throws `Flaw` if
/// there are two readings.
Head findHead(std::string_view text, char usual, const Table* table, const FormatOptions& options);

/// What to say of a first row that has two readings.
constexpr char kHeaderOrData[] = "the row could be a header or data: choose with --csv-header yes or --csv-header no";

}  // namespace pipec::data::csv
