// Where the script stands when something happens: what a message blames, and whether arrays can be stored there.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/syntax/Source.h"

namespace pipec::checker {

/// Stages may store arrays only at the first two.
enum class Nesting : uint8_t { TopLevel, InMap, InTwoMaps, UnderControlFlow, InCallback };

struct Place {
  Range range;             ///< The innermost piece of the script, never of the library.
  std::string_view stage;  ///< The library function that it called, while that runs.
  Nesting nesting = Nesting::TopLevel;
};

enum class Construct : uint8_t {
  Map,          ///< The function of a `map`, `flat_map` or `tabulate`.
  ControlFlow,  ///< A branch or a loop.
  Callback,     ///< Anything else that runs for each item.
};

constexpr bool allowsStorage(Nesting nesting) { return nesting <= Nesting::InMap; }

constexpr Nesting nestingInside(Construct construct, Nesting outer) {
  if (!allowsStorage(outer)) return outer;
  if (construct == Construct::Callback) return Nesting::InCallback;
  if (construct == Construct::Map) return outer == Nesting::TopLevel ? Nesting::InMap : Nesting::InTwoMaps;
  return outer == Nesting::TopLevel ? outer : Nesting::UnderControlFlow;
}

}  // namespace pipec::checker
