// The library's own comments, as help.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pipec::cli {

/// One overload that scripts may call.
struct LibraryEntry {
  std::string_view name;
  std::string_view signature;
  std::vector<std::string_view> comment;  ///< Lines, without their `#`.
};

std::vector<LibraryEntry> libraryEntries();

/// Empty if the library has no such name.
std::string helpOn(std::string_view name);

}  // namespace pipec::cli
