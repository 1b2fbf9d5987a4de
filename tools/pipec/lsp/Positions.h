// The protocol counts lines, and UTF-16 units within them. The compiler counts bytes.
#pragma once

#include <llvm/Support/LSP/Protocol.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::lsp {

namespace wire = llvm::lsp;

int utf16Length(std::string_view text);

/// Converts places in a text that outlives it. A place past the end of its line or of the text means that end.
class Positions {
 public:
  explicit Positions(std::string_view text);

  uint32_t offsetOf(wire::Position position) const;
  wire::Position positionOf(uint32_t offset) const;
  wire::Range rangeOf(Range range) const { return {positionOf(range.begin), positionOf(range.end)}; }
  /// Of a place as a message gives it.
  wire::Range rangeOf(const Position& place) const;
  /// Where the line with that number in a message ends.
  wire::Position endOfLine(uint32_t number) const;

 private:
  uint32_t afterCharacters(uint32_t offset, uint32_t count) const;
  uint32_t startOfLine(uint32_t number) const;
  uint32_t lineEndFrom(uint32_t offset) const;

  std::string_view text_;
  std::vector<uint32_t> starts_{0};          ///< Of the protocol's lines, which a lone CR ends too.
  std::vector<uint32_t> compilerStarts_{0};  ///< Of the compiler's.
};

}  // namespace pipec::lsp
