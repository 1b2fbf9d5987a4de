// The variables that a loop carries from one round to the next.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

class LoopState {
 public:
  /// Stands before the loop, which assigns those names and the `hidden` variables.
  LoopState(Context& cx, Scope& scope, const std::vector<std::string>& assigned, std::vector<Scope::Slot> hidden);

  bool holdsArrays() const { return arrayDepth(type_) > 0; }

  ir::Values save();
  void restore(std::span<const ir::Value> leaves);
  /// Stands after a round, which is `body`. Inside a map, fails unless it plainly leaves each array as long as it was.
  void requireSameLengths(const ir::Region& body) const;
  /// Restores the variables after the loop.
  void finish(std::span<const ir::Value> leaves);

 private:
  Context& cx_;
  Scope& scope_;
  std::vector<Scope::Slot> slots_;
  Values initial_;
  Type type_;
  Nesting nesting_;
};

}  // namespace pipec::checker
