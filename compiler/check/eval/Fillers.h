// The values that a record's fields name for missing ones, as in `{qty: i64 = -1}`.
#pragma once

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

/// Fails unless it is a constant that whoever reads the input can put in.
rt::Filler resolveFiller(Context& cx, const Scope& scope, const ast::Expr& syntax, const Type& field);

/// A missing float comes as a NaN from many sources, so the script itself puts in the fillers of floats.
Value withFillers(Context& cx, const Value& input, const Type& declared);

}  // namespace pipec::checker
