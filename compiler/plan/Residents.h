// Chooses the loops of a finished plan that get resident kernels.
#pragma once

#include <set>

#include "compiler/plan/Kernel.h"

namespace pipec::plan {

/// For the outermost of the script's own loops that can have one, and its outermost branches. Those are given by their
/// bodies, or first arms.
void addResidents(rt::Plan& plan, const std::set<uint32_t>& scriptBodies, Target& target);

}  // namespace pipec::plan
