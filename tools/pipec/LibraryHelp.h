// The library's own comments, as help.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::cli {

/// One overload.
struct LibraryEntry {
  Range name;
  std::vector<std::string_view> parameters;
};

/// The hidden ones too, whose names start with `_`. They live as long as the process.
std::span<const LibraryEntry> libraryEntries();

/// The names of types that the language has by itself.
std::vector<std::string_view> builtInTypes();
/// Its keywords and constants.
std::span<const std::string_view> builtInWords();

/// The lines of the comment just above the line of that place, without their `#`.
std::vector<std::string_view> commentAbove(Range place);

/// Empty if scripts see no such name in the library.
std::string helpOn(std::string_view name);

}  // namespace pipec::cli
