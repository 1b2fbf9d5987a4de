// The primitives that the library is written over.
#pragma once

#include <string_view>

#include "compiler/check/eval/Function.h"

namespace pipec::checker {

/// Null for an unknown name.
const Intrinsic* findIntrinsic(std::string_view name);

}  // namespace pipec::checker
