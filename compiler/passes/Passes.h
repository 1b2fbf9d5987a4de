// The passes that the others build on. pipeline/Pipeline.cpp puts them all in order.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes {

/// Removes statements and results that no output or check needs. A check inside a map or a pass does not keep it.
void removeDeadCode(ir::Module& module);

/// The same for one region, given that its results are needed.
ir::Region withoutDeadCode(ir::Module& module, ir::Region region);

/// The statements that the roots and these values need, in their order. Unlike the above, it changes none of them.
ir::Block neededFor(const ir::Block& block, const ir::Values& values,
                    const std::function<bool(const ir::Stmt&)>& isRoot);

/// Throws `CompileError` if no fusion could bring the module within the limit on kernels. Dead code counts too.
void forecastKernels(const ir::Module& module);

/// Moves what does not depend on the position out of passes, whole passes included, and what does not depend on
/// the items out of comparators.
void hoistInvariants(ir::Module& module);

/// Emits the invariants of a body for `length` positions, and gives the body without them.
ir::Region hoistInvariants(ir::Builder& builder, ir::Value length, const ir::Region& body);

/// The same for a sort's order.
ir::Region hoistInvariants(ir::Builder& builder, ir::Sort sort);

/// The same for the passes and loops in a loop's body.
ir::Region hoistInvariants(ir::Builder& builder, const ir::Loop& loop);

/// Merges passes that stand outside any other.
void fuseKernels(ir::Module& module);

/// Why two passes or sorts at these places of a top-level region are apart, as words that complete "because".
std::string_view obstacleBetween(ir::Module& module, const ir::Region& region, size_t earlier, size_t later);

/// Merges passes that stand in the body of another, where each runs as one thread's loop.
void fuseNestedPasses(ir::Module& module);

/// Gives `Pass::enough` to the filters of which only the first items are wanted.
void stopFiltersEarly(ir::Module& module);

/// `fuseNestedPasses` for the body of one map or pass.
ir::Region withNestedPassesFused(ir::Module& module, ir::Region body);

}  // namespace pipec::passes
