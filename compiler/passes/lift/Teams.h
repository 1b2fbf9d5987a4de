// A row on the chip: the whole of a row's code in one kernel, which gives each row a team of threads.
#pragma once

#include <functional>
#include <optional>

#include "compiler/passes/Views.h"

namespace pipec::passes::lift {

/// Emits a top-level pass over the rows, in which teams share the passes that stand directly in the body. That body
/// yields scalars, which are stored for each row, and buffers with `slots`, which are handed on.
///
/// Whether the rows fit the chip may be known only when the script runs, and `otherwise` emits the same buffers for
/// when they do not. Gives nothing if teams cannot run such code, or would gain nothing.
std::optional<ir::Values> emitByTeams(ir::Builder& builder, ir::Value rows, const ir::Region& body,
                                      const std::function<ir::Values()>& otherwise);

/// Whether the statement is a pass that stores items which each take a loop, as a layer of a network does. Lifted,
/// neighbouring rows share that loop's loads, which gains more than a team would.
bool storesByLoops(const ir::Module& module, const ir::Stmt& stmt);

/// Emits, in such a body, a pass that stores views from `start` on, in buffers of `slots` items for all the rows.
ir::Values storeRow(ViewReader& reader, ir::Builder& builder, const ir::Values& views, ir::Value length,
                    ir::Value start, ir::Value slots);

}  // namespace pipec::passes::lift
