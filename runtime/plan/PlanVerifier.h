// The rules that let the machine follow a plan without checking it as it goes.
#pragma once

#include <optional>
#include <string>

#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// Describes the first reference to something undeclared, or list of the wrong length or kind, if there is one.
std::optional<std::string> findFault(const Plan& plan);

}  // namespace pipec::rt
