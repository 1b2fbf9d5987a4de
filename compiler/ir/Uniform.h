// Seeing that all the items of a view are one value, as the lengths of a matrix's rows are.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// The scalar that a view has at every position, at any depth, or no value. It may be emitted anew, so that it stands
/// outside the view. Whatever else the view's code does, such as its checks, is not done for it.
Value uniformItem(Builder& builder, Value view);

}  // namespace pipec::ir
