// How much time and memory some code may take, as far as that can be told when compiling.
#pragma once

#include "compiler/ir/Builder.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::passes {

/// The work of code that loops for as long as its data says.
constexpr int64_t kLooping = int64_t{1} << 40;

/// The region's parameters, and all that follows from them at any depth.
ir::ValueSet varyingIn(const ir::Region& region);

/// The instructions that a statement runs, up to `kLooping`. What does not vary counts nothing, since it is hoisted.
int64_t workOf(const ir::Module& module, const ir::Stmt& stmt, const ir::ValueSet& varying);

/// The same for one position of a map or a pass.
int64_t workOf(const ir::Module& module, const ir::Region& body);

/// Whether a map or a pass is short, or no longer than some array that is in memory already.
bool isBounded(const ir::Module& module, ir::Value length, const ir::Region& body);

/// Whether the code is sure to end, in a time that the sizes of its data bound.
bool endsSoon(const ir::Module& module, const ir::Block& block);

/// Moves out of the body, to where the builder stands, the harmless code for those of `values` that do not depend on
/// the position. Gives the others.
ir::Values withoutInvariants(ir::Builder& builder, ir::Region& body, const ir::Values& values);

}  // namespace pipec::passes
