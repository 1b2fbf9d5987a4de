// Choices made at run time, whose arms may give values and assign variables.
#pragma once

#include <functional>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

/// An `else if` chain. Every arm is evaluated once, in order, whatever is known about the conditions.
struct Chain {
  ir::Value first;                       ///< The first condition.
  std::function<Value(size_t arm)> arm;  ///< The one after the last condition is the `else`.
  size_t conditions = 1;
  std::function<ir::Value(size_t arm)> condition;  ///< Gives those after the first.
  const Type* expected = nullptr;                  ///< Decides the type of arms that are all literals.
};

/// The chosen arm's value, in the common type of all of them. Either every arm has a value or none does.
Value branch(Context& cx, Scope& scope, const Chain& chain);

Value branch(Context& cx, Scope& scope, ir::Value condition, const std::function<Value()>& then,
             const std::function<Value()>& otherwise);

}  // namespace pipec::checker
