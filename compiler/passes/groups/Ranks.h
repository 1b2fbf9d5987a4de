// Reductions that are given their items' positions in the row, which a pass over unsorted items does not know. If the
// operator only compares positions and picks among them, each partial result can count from its own first item instead.
#pragma once

#include <span>

#include "compiler/ir/Builder.h"

namespace pipec::passes::groups {

/// Whether the operator does no more than that with these fields.
bool onlyOrders(const ir::Region& op, std::span<const size_t> fields);

using Operator = std::function<ir::Values(const ir::Values& operands)>;

/// Combines two states that start with a count of items, moving the later one's positions past the earlier one's.
ir::Values combineRanked(ir::Builder& builder, const Operator& op, std::span<const size_t> fields,
                         const ir::Values& earlier, const ir::Values& later);

}  // namespace pipec::passes::groups
