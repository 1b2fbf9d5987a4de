// The parts of a kernel that one thread runs alone, which are the same on every machine.
#pragma once

#include <map>
#include <span>

#include "compiler/codegen/Evaluator.h"
#include "compiler/codegen/Verdict.h"

namespace pipec::codegen {

class Running;
using RunningStates = std::map<const ir::Stmt*, Running>;

/// A state for each of some `Combine`s.
using States = std::map<const ir::Stmt*, Values>;

/// The state after one more position, whose values `item` knows, and where `active` joins the guard.
Values advance(const Evaluator& scope, const ir::Combine& combine, const Values& state, const Evaluator& item,
               Value active);
/// Binds a `Combine`'s states before and after the position.
void bindRunning(Evaluator& item, const ir::Stmt& combine, const Values& before, const Values& after);

/// The factors, if a statement of a loop's body is a plain total of floats whose item is a product made there.
ir::Values factorsOf(const ir::Module& module, std::span<const ir::Stmt* const> body, const ir::Stmt& combine);
/// Takes in the position whose values `item` knows, those factors included, and binds those states.
void runCombine(Evaluator& item, std::span<const ir::Stmt* const> body, const ir::Stmt& combine, const Running& state);
/// Runs a pass's body once, with every load clamped.
void runPosition(const Evaluator& scope, const ir::Pass& pass, Value position, const RunningStates& states);

/// They refer to `scope`.
RunningStates initialStatesOf(const Evaluator& scope, const ir::Pass& pass);
/// Cuts a nested pass's positions into stretches, between which it looks for a failure or an interrupt.
void runInStretches(const Evaluator& scope, const ir::Pass& pass, Value length,
                    const std::function<void(Value first, Value end)>& run);
/// Of states that have been flushed.
States totalsOf(const ir::Pass& pass, const RunningStates& states);

/// Runs a pass as a plain loop, and gives the totals.
States runSerially(const Evaluator& scope, const ir::Pass& pass, Value length);
/// The pass's scalar results, in order.
Values totalsOf(const ir::Pass& pass, const ir::Module& module, const States& totals);

/// What every thread of a kernel with a pass knows at the start.
struct Prologue {
  Prologue(Emitter& k, const ir::Module& module, const plan::Kernel& kernel);
  /// For a pass that is nested in a row.
  Prologue(const Evaluator& row, const ir::Pass& nested) : scope(row.inner()), pass(nested), length(row[pass.length]) {}

  /// Its columns include one for each `Store`'s result.
  Evaluator scope;
  const ir::Pass& pass;
  Value length;
  std::optional<Verdict> verdict;  ///< If it may stop early.
};

/// `totals` must include every one that the pass yields.
void runEpilogue(Emitter& k, const ir::Module& module, const plan::Kernel& kernel, const States& totals);

/// Whether the kernel has no pass, or one that only one thread can run.
bool isSerial(const plan::Kernel& kernel);
void runSerialKernel(Emitter& k, const ir::Module& module, const plan::Kernel& kernel);

}  // namespace pipec::codegen
