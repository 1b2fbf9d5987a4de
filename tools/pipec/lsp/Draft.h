// A statement that is being typed seldom parses. A draft is a copy of the file in which it does.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tools/pipec/lsp/Files.h"

namespace pipec::lsp {

/// The same as the file up to the cursor, which a name then touches. It may end with the cursor's statement.
FilePtr draftAt(const ParsedFile& file, uint32_t cursor);

/// A draft with spaces in place of the statements that cannot matter to the types at the cursor, and so quick to check.
FilePtr focusedOn(const ParsedFile& draft, uint32_t cursor);

/// The tokens that start before the cursor.
std::span<const syntax::Token> tokensBefore(const ParsedFile& file, uint32_t cursor);

/// A bracket that is still open, or an `if`, `while` or `for` that still lacks its block.
struct Opening {
  size_t token;
  size_t commas = 0;
};

/// At the end of those tokens, outermost first.
std::vector<Opening> openingsOf(std::span<const syntax::Token> tokens);

/// Whether the cursor is in a comment or a quote.
bool isInProse(const ParsedFile& file, uint32_t cursor);

}  // namespace pipec::lsp
