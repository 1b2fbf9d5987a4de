// Errors for words that mean nothing where they stand, each with a guess at what was meant.
#pragma once

#include <string>
#include <string_view>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

[[noreturn]] void failOnName(const Context& cx, std::string_view name);
[[noreturn]] void failOnAssignedName(const Context& cx, const Scope& scope, std::string_view name);
[[noreturn]] void failOnType(const Context& cx, std::string_view name);
[[noreturn]] void failOnField(const Context& cx, const Type& type, std::string_view name);

/// A call with the parameters' names for arguments: `take(xs, n)`.
std::string usageOf(std::string_view name, const ast::Function& syntax);

/// Fails for `np.sum` and its like, unless the script has defined the first name.
void requireNoPrefix(const Context& cx, const Scope& scope, const ast::Field& field);

}  // namespace pipec::checker
