// Parsing a run of rows, with no regard to the rest of the file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/data/csv/Format.h"

namespace pipec::data::csv {

struct Piece {
  struct Column {
    host::Bytes items;           ///< Packed scalars, or the bytes of text.
    host::Buffer<int64_t> ends;  ///< Of each text among the items.
  };

  std::vector<Column> columns;
  int64_t rows = 0;
  size_t end = 0;  ///< The offset of the row after its last.
};

/// Parses the rows that start from `begin`, where one must start, to before `limit`. Throws `Flaw`.
Piece parsePiece(const Format& format, std::string_view text, size_t begin, size_t limit);

}  // namespace pipec::data::csv
