// Does many loads that are known to be in range, at distances from each other that are known as polynomials.
#pragma once

#include <map>
#include <optional>

#include "compiler/codegen/Affine.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::codegen {

/// An item of a buffer. Equal ones are loaded once.
struct Place {
  ir::Value buffer;
  Affine index;

  auto operator<=>(const Place&) const = default;
};

/// For each place, the number of the first step of a loop that needs it.
using Needs = std::map<Place, int64_t>;

/// Gives the items that `steps` steps need. If there is a `wanted`, only that many of them will run, and later ones'
/// items are not touched. Otherwise exactly `steps` neighbours are loaded as vectors, if they are aligned. `dense` has
/// buffers that are known to be so.
std::map<Place, Value> fetch(const Evaluator& scope, const Needs& needs, const ir::ValueSet& dense, int64_t steps,
                             std::optional<Value> wanted);

}  // namespace pipec::codegen
