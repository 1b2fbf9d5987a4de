// Finds the outputs that may be written straight over an input.
#pragma once

#include "compiler/plan/Context.h"

namespace pipec::plan {

/// For a module that has been planned whole.
std::vector<rt::Update> findUpdates(Context& context);

}  // namespace pipec::plan
