// Pictures of an array of numbers, as text. The device boils the array down, so it may be of any length.
#pragma once

#include <string>
#include <string_view>

#include "tools/pipec/repl/Workbench.h"

namespace pipec::cli {

std::string plotHistogram(Workbench& bench, std::string_view code);
/// Of items against their positions.
std::string plotLine(Workbench& bench, std::string_view code);

}  // namespace pipec::cli
