// The exponentials, logarithms and `erf` of `f32` as straight code, which a CPU can vectorise where it cannot a call.
//
// They work in `f64`, to about eleven digits. So the one rounding at the end is all but always the correct one, and it
// takes care of overflow and of subnormal numbers.
#pragma once

#include <optional>

#include "compiler/codegen/Value.h"
#include "compiler/ir/Op.h"

namespace pipec::codegen {

/// Nothing for any other operation.
std::optional<Value> inStraightCode(ir::Op op, Value single);

}  // namespace pipec::codegen
