// What Tab offers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pipec::cli {

struct Completion {
  std::vector<std::string> choices;  ///< Sorted.
  std::string addition;              ///< What all of them would add to the line.
};

/// Completes the end of the line: a command, a path, or a name. `defined` are the user's own names.
Completion complete(std::string_view line, std::vector<std::string> defined);

}  // namespace pipec::cli
