// The files that a CUDA source includes. NVRTC sees only those that are listed here, so none can change unnoticed.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::externs {

/// NVRTC looks for a header beside the file that includes it. These are said to be in a folder that cannot exist.
inline constexpr std::string_view kNowhere = "/dev/null";

/// The file, and then those that it includes in quotes, at any depth. Throws what `read` throws for the first. One of
/// the others that cannot be read is left out, since it may be the toolkit's, or under a condition that fails.
std::vector<Source> withIncludes(const std::string& path, const std::function<Source(const std::string&)>& read);

/// How NVRTC knows the file with that number.
std::string headerName(size_t number);

/// That file's text for NVRTC, which includes the others by those names.
std::string asHeader(std::span<const Source> files, size_t number);

}  // namespace pipec::externs
