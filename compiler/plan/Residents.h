// Chooses the loops of a finished plan that get resident kernels.
#pragma once

#include <set>

#include "compiler/plan/Kernel.h"

namespace pipec::plan {

/// For the outermost of the script's own loops that can have one. Those are given by their bodies.
void addResidents(rt::Plan& plan, const std::set<uint32_t>& scriptLoops, Target& target);

}  // namespace pipec::plan
