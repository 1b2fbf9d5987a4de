// Running states that start again at some positions.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes {

/// Emits, in a pass's body, a `Combine` that is no fold, so that it forgets all that precedes a position where
/// `isFirst` holds. It gives no total.
ir::States restartedAt(ir::Builder& builder, const ir::Combine& combine, ir::Value isFirst);

}  // namespace pipec::passes
