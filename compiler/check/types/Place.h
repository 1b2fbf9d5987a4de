// Where the script stands when something happens: what a message blames, and whether one thread runs it.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/syntax/Source.h"

namespace pipec::checker {

enum class Nesting : uint8_t {
  TopLevel,  ///< With its branches and loops.
  InCallback,
  InCallbacksLoop,
};

struct Place {
  Range range;             ///< The innermost piece of the script, never of the library.
  std::string_view stage;  ///< The library function that it called, while that runs.
  Nesting nesting = Nesting::TopLevel;
};

enum class Construct : uint8_t {
  Callback,  ///< Whatever runs for each item: the function of a `map`, a predicate, a key or an operator.
  Loop,
};

constexpr Nesting nestingInside(Construct construct, Nesting outer) {
  if (outer == Nesting::TopLevel) return construct == Construct::Loop ? outer : Nesting::InCallback;
  return construct == Construct::Loop ? Nesting::InCallbacksLoop : outer;
}

}  // namespace pipec::checker
