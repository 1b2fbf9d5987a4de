// Finds out beforehand whether a loop will come to a statement.
#pragma once

#include <span>

#include "compiler/ir/Builder.h"

namespace pipec::passes {

/// A statement, and the region that it stands in.
struct Place {
  const ir::Region* region;
  const ir::Stmt* stmt;
};

/// Of the body of a map or a pass, what runs until the last of `path` is reached. Each place of the path is in a region
/// of the statement before it. There is none if the way leads through a sort, an `Accumulate` or a generated view.
std::optional<ir::Region> codeLeadingTo(ir::Module& module, std::span<const Place> path);

/// Emits what stands for that statement in a copy of such code.
void markArrival(ir::Builder& builder);

/// Emits a pass that says whether some position of the copy comes to the mark without failing. It reports no error.
/// Gives no value if those errors cannot be caught.
ir::Value arrives(ir::Builder& builder, ir::Value length, const ir::Region& marked);

}  // namespace pipec::passes
