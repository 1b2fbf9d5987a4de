// Cutting text into rows and cells.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tools/data/files/Disk.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::data::csv {

/// Stands for any run of spaces and tabs.
constexpr char kSpaces = ' ';
constexpr char kNoSeparator = '\n';

/// Something unreadable. It points into the text, so that whoever parses a piece need not know the piece's first line.
struct Flaw : std::runtime_error {
  Flaw(const char* at, size_t cell, const std::string& message) : runtime_error(message), at(at), cell(cell) {}

  /// Refuses with its line and column, and the column's name if there is one.
  [[noreturn]] void report(const FileBytes& text, std::span<const std::string> names = {}) const;

  const char* at;
  size_t cell;  ///< Its position in the row.
};

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

struct Cell {
  /// Without the quotes around it, but with an `escape` still before each one inside.
  std::string_view raw;
  bool quoted = false;
  char escape = '"';

  /// A pair of quotes is an empty value, which is not the same as nothing.
  bool isBlank() const { return !quoted && trim(raw).empty(); }
  /// It may lie in `scratch`.
  std::string_view text(host::Bytes& scratch) const;
};

/// Where the line after the one around `offset` starts, with no regard to quotes. Lines end in LF, CRLF or CR.
size_t nextLine(std::string_view text, size_t offset);

/// The line that holds `at`, counted from 1. It leaves no mapped text in memory.
size_t lineOf(const FileBytes& text, const char* at);

class RowScanner {
 public:
  /// `offset` is the start of a row.
  RowScanner(std::string_view text, char separator, size_t offset, const FormatOptions& options);

  /// Reads the next row, if there is one. Throws `Flaw` where quotes do not pair up.
  bool next();

  const host::Buffer<Cell>& cells() const { return cells_; }
  bool isBlank() const { return std::ranges::all_of(cells_, &Cell::isBlank); }
  /// Of the row that was last read, or that could not be.
  size_t rowStart() const { return rowStart_; }
  size_t offset() const { return offset_; }

 private:
  size_t findBreak(size_t offset);
  size_t findClose(size_t open, char escape) const;
  size_t scanQuoted(size_t open);
  size_t skipPadding(size_t offset) const;

  std::string_view text_;
  char separator_;
  bool hasQuotes_;
  size_t rowStart_;
  size_t offset_;
  size_t window_;    ///< Where the 64 bytes start that were last looked at.
  uint64_t breaks_;  ///< A bit for each of them that can end a cell.
  host::Buffer<Cell> cells_;
};

}  // namespace pipec::data::csv
