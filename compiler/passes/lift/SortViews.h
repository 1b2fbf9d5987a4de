// Spares the sorts in a row's code the storage on either side of them.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// The body of a map or a pass, in which sorts take cheap views rather than stored copies, as only a lifted sort can.
/// A sort of a few items becomes a view itself.
ir::Region withViewsSorted(ir::Builder& builder, const ir::Region& body);

}  // namespace pipec::passes::lift
