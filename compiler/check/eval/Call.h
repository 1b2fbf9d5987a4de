// Calls. Every one is inlined: the function's body is evaluated anew for its arguments.
#pragma once

#include <optional>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// Picks the overload by the number of arguments, spreading a lone tuple that no overload takes whole.
Value call(Context& cx, const Value& callee, const Values& arguments);
/// For the parts of the language that are written in the library.
Value callLibrary(Context& cx, std::string_view name, const Values& arguments);

using ParameterTypes = llvm::SmallVector<std::optional<Type>, 3>;

/// For each of that many arguments, the type that a call would convert it to, where one is declared.
ParameterTypes parameterTypes(Context& cx, const Value& callee, size_t count);

}  // namespace pipec::checker
