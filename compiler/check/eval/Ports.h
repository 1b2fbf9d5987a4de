// What passes between a script and its caller: inputs, outputs and printed values.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

/// Stores a value of a closed type, to which it conforms if that is `declared`. Emitting the result hands it over.
[[nodiscard]] ir::Output addOutput(Context& cx, std::string name, const Value& value, const Type* declared = nullptr);

void declareInput(Context& cx, Scope& scope, const ast::Input& input);
/// Stores the value and binds the name to the stored form. Emitting the result hands it over.
[[nodiscard]] ir::Output declareOutput(Context& cx, Scope& scope, const ast::Output& output);
void print(Context& cx, const Value& value);

}  // namespace pipec::checker
