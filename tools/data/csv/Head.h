// Finding a table's delimiter and header among the first rows of its text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pipec::data::csv {

struct Head {
  char delimiter;
  std::vector<std::string> names;  ///< Empty if there is no header.
  size_t minCells = 0;             ///< Up to the last column that has a name.
  size_t maxCells = 0;             ///< Any further cells must be blank.
  bool padded = false;             ///< Whether spaces around cells are layout, as they are in the header.
  size_t start = 0;                ///< The offset of the header, or else of the body.
  size_t body = 0;
};

/// The header is the first row that has most of `fields`, which may be none of them. The rows above it are titles.
Head findNamedHead(std::string_view text, char delimiter, std::span<const std::string> fields);

/// What to make of a first row that holds both words and numbers.
enum class MixedRow : uint8_t {
  IsData,      ///< Right where types are declared, since a header would then fail to read.
  NeedsProof,  ///< A header if it has a word above a number. Otherwise `Flaw` is thrown.
};

/// Goes by the table's shape alone: the header, if any, is the first full row, and holds no numbers.
Head findHead(std::string_view text, char delimiter, MixedRow mixed);

}  // namespace pipec::data::csv
