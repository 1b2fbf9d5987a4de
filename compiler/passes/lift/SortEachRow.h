// Prepares the sorts in a row's code for lifting.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// The body of a map or a pass, in which sorts take cheap views themselves rather than stored copies. Only a lifted
/// sort can do so.
ir::Region withViewsSorted(ir::Builder& builder, const ir::Region& body);

}  // namespace pipec::passes::lift
