// What other code needs to know of the fusion pass.
#pragma once

#include <string_view>

#include "compiler/ir/Module.h"

namespace pipec::passes {

/// Why two passes or sorts at these places of a top-level region are apart, as words that complete "because".
std::string_view obstacleBetween(ir::Module& module, const ir::Region& region, size_t earlier, size_t later);

}  // namespace pipec::passes
