// The nested passes that stay in one thread.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// Emits the body for a row, with straight code for the reductions that are certainly short. Their loads then stream.
ir::Values unrollShortPasses(ir::Builder& builder, const ir::Region& body, ir::Value row);

/// Emits the pass, or straight code for it if it is such a reduction.
ir::Values emitUnrolledIfShort(ir::Builder& builder, ir::Pass pass);

/// Emits a copy of a nested pass that will never be regrouped.
ir::Values emitAsLoop(ir::Builder& builder, const ir::Pass& pass);

/// The body, with the order fixed in which its nested passes round floats. Otherwise a reader that lifted such a pass
/// and one that did not would see different bits.
ir::Region fixRounding(ir::Builder& builder, const ir::Region& body);

}  // namespace pipec::passes::lift
