// What `:vars` and `:describe` show, as whole lines.
#pragma once

#include <string>
#include <string_view>

#include "tools/pipec/repl/Workbench.h"

namespace pipec::cli {

/// Each name with its type, and an array's length.
std::string listNames(Workbench& bench);

/// Statistics of an array, or of each column of a table.
std::string describeArray(Workbench& bench, std::string_view code);

}  // namespace pipec::cli
