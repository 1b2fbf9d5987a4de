// All the passes of a row in one kernel, which stores the totals and the rows that its readers need.
#pragma once

#include <functional>
#include <optional>

#include "compiler/ir/Builder.h"

namespace pipec::passes::lift {

/// Emits a pass in which teams run all the passes and sorts in the body of a top-level map or pass, and gives a body
/// that loads what follows from them. Nothing if they cannot. `lift` is for rows that turn out not to fit the chip.
std::optional<ir::Region> withTotalsByTeams(ir::Builder& builder, ir::Value rows, const ir::Region& body,
                                            const std::function<ir::Region(const ir::Region&)>& lift);

}  // namespace pipec::passes::lift
