// The standard library's source, which the build puts into the binary.
#pragma once

#include <span>
#include <string_view>

namespace pipec {

struct EmbeddedFile {
  std::string_view path;  ///< From the repository's root: `stdlib/views.pipe`.
  std::string_view text;
};

/// Every file of stdlib/, sorted by path.
std::span<const EmbeddedFile> embeddedLibrary();

}  // namespace pipec
