// Lifting opens a row's branches, so that each stage is launched whether or not any row needs it. A branch on a
// `Prefer` is taken once for all rows instead.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// As `lift`, which emits top-level work for the body of a map or a pass, and gives what is left of that body.
ir::Region byPreference(ir::Builder& builder, ir::Value rows, const ir::Region& body,
                        const std::function<ir::Region(const ir::Region&)>& lift);

}  // namespace pipec::passes::lift
