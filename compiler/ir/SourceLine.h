// A line of a script, which outlives the script.
#pragma once

#include <cstdint>
#include <string>

namespace pipec::ir {

struct SourceLine {
  std::string file;
  uint32_t number = 0;
  std::string text;

  auto operator<=>(const SourceLine&) const = default;
};

}  // namespace pipec::ir
