// Plans as text, alone and inside a compiled file. docs/internals/plan-format.md is the contract.
#pragma once

#include <string>
#include <string_view>

#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// The newest version of the format. Every older one stays readable.
constexpr uint32_t kPlanFormat = 2;

/// One declaration or instruction per line, in ASCII.
std::string toString(const Plan& plan);

/// A compiled file: the plan in comments, then the PTX.
std::string embedPlan(const Plan& plan, std::string_view ptx);

/// The verified plan of a compiled file. Throws `Error::Kind::File` if it is damaged or of a newer format.
Plan extractPlan(std::string_view file);

}  // namespace pipec::rt
