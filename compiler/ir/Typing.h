// The IR's typing rules, shared by the builder and the verifier.
#pragma once

#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// Throws `std::logic_error` if the node is ill-typed.
std::vector<Type> resultTypes(const Module& module, const Node& node);

}  // namespace pipec::ir
