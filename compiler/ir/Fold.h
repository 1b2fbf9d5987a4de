// Local simplification, applied to every node as it is built.
#pragma once

#include <optional>

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// Values that can stand for the node's results, if there are simpler ones. Otherwise it may leave the node in a
/// canonical form. Float arithmetic is never touched.
std::optional<Values> fold(Builder& builder, Node& node);

}  // namespace pipec::ir
