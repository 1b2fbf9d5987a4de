// The variables that a loop carries from one round to the next.
//
// Each length that is known before the loop is taken to stay as it is, so that it is known in the loop and after it
// too. Where a round turns out to change one, the loop is checked again without that.
#pragma once

#include <string>
#include <vector>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

class LoopState {
 public:
  /// Stands before the loop, which assigns those names, from its syntax, and the `hidden` variables.
  LoopState(Context& cx, Scope& scope, const std::vector<std::string>& assigned, std::vector<Scope::Slot> hidden);

  bool holdsArrays() const { return arrayDepth(layout_) > 0; }

  ir::Values save();
  void restore(const ir::Values& leaves);
  /// Stands after the code of a round. If that has changed a length, this stops relying on it, and gives false.
  bool keepsLengths(const ir::Block& round);
  /// Restores the variables after the loop.
  void finish(const ir::Values& leaves);

 private:
  Value current() const { return Fields{scope_.read(slots_)}; }
  bool mustKeep(const Level& level) const { return nesting_ != Nesting::TopLevel && !level.isRow; }
  void requireKept(const ir::Block& round, const Level& level, ir::Value length);

  Context& cx_;
  Scope& scope_;
  const void* loop_;
  std::vector<Scope::Slot> slots_;
  Type layout_;
  Nesting nesting_;
};

}  // namespace pipec::checker
