// Cutting text into rows and cells.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/host/Buffers.h"

namespace pipec::data::csv {

/// Something unreadable. It points into the text, so that whoever parses a piece need not know the piece's first line.
struct Flaw : std::runtime_error {
  Flaw(const char* at, size_t cell, const std::string& message) : runtime_error(message), at(at), cell(cell) {}

  const char* at;
  size_t cell;  ///< Its position in the row.
};

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

struct Cell {
  /// Without the quotes around it, but with those inside still doubled.
  std::string_view raw;
  bool quoted = false;

  /// A pair of quotes is an empty value, which is not the same as nothing.
  bool isBlank() const { return !quoted && trim(raw).empty(); }
  void appendTo(host::Bytes& text) const;
};

/// Where the line after the one around `offset` starts, with no regard to quotes. Lines end in LF, CRLF or CR.
size_t nextLine(std::string_view text, size_t offset);

/// The line that holds `at`, counted from 1.
size_t lineOf(std::string_view text, const char* at);

class RowScanner {
 public:
  /// `offset` is the start of a row.
  RowScanner(std::string_view text, char delimiter, size_t offset = 0);

  /// Reads the next row that is not blank, if there is one. Throws `Flaw` where quotes do not pair up.
  bool next();
  /// Reads the row that starts at `offset`, and returns false if it is blank. Throws as `next` does.
  bool scanAt(size_t offset);

  const host::Buffer<Cell>& cells() const { return cells_; }
  /// Of the row that was last read, or that could not be.
  size_t rowStart() const { return rowStart_; }
  size_t offset() const { return offset_; }

 private:
  Cell scanQuoted();
  size_t skipSpaces(size_t offset) const;
  bool endsCell(size_t offset) const {
    return offset == text_.size() || endsCell_[static_cast<unsigned char>(text_[offset])];
  }

  std::string_view text_;
  char delimiter_;
  std::array<bool, 256> endsCell_{};
  size_t rowStart_;
  size_t offset_;
  host::Buffer<Cell> cells_;
};

}  // namespace pipec::data::csv
