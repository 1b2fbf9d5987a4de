// Work in a nested map that depends on its own position, but on nothing of the loop around it.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// Stores the results of such loops for each position, in a pass that hoisting then takes out of the enclosing loop.
/// Gives a body that loads them. `outer` is the first of that loop's values.
ir::Region withInnerTables(ir::Builder& builder, const ir::Map& map, ir::Value outer);

}  // namespace pipec::passes::lift
