// Those of the compiler's options on which the checker's IR depends.
#pragma once

namespace pipec::checker {

struct Options {
  bool fastMath = false;
  bool debug = false;  ///< Adds the tests of compiler/debug/Mark.h.
};

}  // namespace pipec::checker
