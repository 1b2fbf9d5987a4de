// What a name means: a binding in scope, or else something that the language or the library provides.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Function.h"

namespace pipec::checker {

/// `from` is where the name is written: only the library sees its own names that start with `_`.
Value lookUpValue(const Context& cx, const Scope& scope, std::string_view name, const Source& from);
/// As in a call, it skips values that are no functions. Null if none is left.
FunctionPtr findFunction(const Context& cx, const Scope& scope, std::string_view name, const Source& from);
/// Any of the library's functions, for the checker to call.
FunctionPtr libraryFunction(const Context& cx, std::string_view name);

/// Whether the lengths that a type spells out get their values.
enum class Lengths : uint8_t { Evaluated, OnlySpelled };

Type resolveType(Context& cx, const Scope& scope, const ast::TypeExpr& syntax, Lengths lengths = Lengths::Evaluated);

/// Binds a `fn`, leaving the name's overloads with other argument counts visible.
Binding& bindOverload(const Context& cx, Scope& scope, Function function, const Source& from);
/// Takes the value apart as the pattern says, and passes each name with its part to `visit`.
void destructure(Context& cx, const ast::Pattern& pattern, const Value& value,
                 const std::function<void(const ast::Pattern& name, const Value& part)>& visit);
void bindPattern(Context& cx, Scope& scope, const ast::Pattern& pattern, const Value& value,
                 Binding::Kind kind = Binding::Kind::Constant);

}  // namespace pipec::checker
