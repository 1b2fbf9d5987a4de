// The typed header that `pipec compile --header` writes. docs/c-api.md describes it.
#pragma once

#include <string>
#include <string_view>

namespace pipec::cli {

/// C99 and C++ that holds the compiled `file`. Its names start with `name`, made fit for C.
std::string makeHeader(std::string_view name, std::string_view file);

}  // namespace pipec::cli
