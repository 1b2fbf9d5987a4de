// Those of the compiler's options on which the checker's IR depends.
#pragma once

#include <string>
#include <vector>

namespace pipec::checker {

struct Options {
  bool fastMath = false;
  bool debug = false;                         ///< Adds `ir::DebugTest`s.
  std::vector<std::string> largeInputs = {};  ///< Those that are to come in chunks, if the script is to be split.
};

}  // namespace pipec::checker
