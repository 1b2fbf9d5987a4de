// The messages of the stages that work on IR. Each needs a test that is marked with its id.
#pragma once

#include <string_view>

#include "compiler/syntax/Diagnostic.h"

namespace pipec::ir {

inline constexpr Diagnostic<size_t, std::string_view> kTooLarge{
    "too-large",
    "the script grows too large here, past the limit of {0} {1}: every call is replaced by its function's body; "
    "PIPEC_LIMIT_SCALE raises the limit"};
inline constexpr Diagnostic<std::string_view, std::string_view> kCannotSplit{
    "cannot-split", "this cannot run on chunks of `{0}`, because {1}"};

}  // namespace pipec::ir
