// One row's code, as the threads that share its passes run it (see ir/RowPass.h). They all run its scalar code.
#pragma once

#include "compiler/codegen/Serial.h"

namespace pipec::codegen {

/// The threads that have a row. By default, those of each row take branches and loops by themselves.
struct RowWorkers {
  /// Runs a shared pass for an active row. Gives its totals, and clears `active` if other workers finish the row.
  std::function<States(const Evaluator& row, const ir::Stmt& shared, const Var& active)> runShared;
  /// Which of them this thread is, from zero, and how many they are.
  Value member, count;
  /// Their own memory, with `ir::kBufferAlignment` bytes to spare.
  Pointer memory = {};
  Value bytes = {};
  /// Lets each see what the others have written there.
  std::function<void()> meet = [] {};
  /// Whether a condition holds for any of the rows whose threads must keep in step with these.
  std::function<Value(Value)> inAnyRow = [](Value condition) { return condition; };
};

void runRow(const Prologue& prologue, Value row, Value active, const RowWorkers& workers);

/// The statements of a body that the values need.
ir::Block codeFor(const ir::Region& body, const ir::Values& values);

/// The `Combine`s of a shared pass.
ir::Block combinesOf(const ir::Pass& pass);

/// Runs a `Store` or an atomic `Accumulate` for one position, while other threads do so for others.
void writeTogether(const Evaluator& item, const ir::Stmt& stmt, Value active);

}  // namespace pipec::codegen
