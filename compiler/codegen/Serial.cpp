#include "compiler/codegen/Serial.h"

#include "compiler/codegen/Running.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {
namespace {

void runPosition(const Evaluator& scope, const ir::Pass& pass, Value position, const RunningStates& states) {
  Evaluator item = scope.inner();
  item.bind(pass.body.params[0], position);
  for (const ir::Stmt* stmt : pass.body.body) {
    if (stmt->is<ir::Combine>()) {
      const Values before = states.at(stmt).get();
      states.at(stmt).advance(item, scope.emitter().boolean(true));
      bindRunning(item, *stmt, before, states.at(stmt).get());
    } else {
      item.run(*stmt);
    }
  }
}

}  // namespace

Values advance(const Evaluator& scope, const ir::Combine& combine, const Values& state, const Evaluator& item,
               Value active) {
  const Value guard = active & item[combine.guard];
  if (combine.algebra != ir::Algebra::Sequential) {
    return scope.apply(combine.op, join(state, select(guard, item[combine.items], scope[combine.initial])));
  }
  return scope.emitter().choose(
      guard, [&] { return scope.apply(combine.op, join(state, item[combine.items])); }, [&] { return state; });
}

void bindRunning(Evaluator& item, const ir::Stmt& combine, const Values& before, const Values& after) {
  const ir::States names = ir::statesOf(combine.results);
  item.bind(names.before, before);
  item.bind(names.after, after);
}

States runSerially(const Evaluator& scope, const ir::Pass& pass, Value length) {
  Emitter& k = scope.emitter();
  RunningStates states;
  for (const ir::Stmt* stmt : pass.body.body) {
    if (const auto* combine = stmt->as<ir::Combine>()) states.try_emplace(stmt, scope, *stmt, scope[combine->initial]);
  }
  const ir::Effects effects = ir::effectsOf(pass.body.body);
  const auto runRange = [&](Value first, Value end) {
    k.heedInterrupt();
    loopInRuns(first, end, states, !effects.loops && !effects.passes,
               [&](Value position) { runPosition(scope, pass, position, states); });
  };
  const std::optional<Word> known = scope.module().constantOf(pass.length);
  // After a failed check a length may be absurd, so a long loop looks for a failure now and then.
  const bool mayFail = scope.mayFail() && !known;
  const bool mayBeLong = known.value_or(~Word{0}) > Tuning::kPositionsBetweenPolls;
  if (!mayFail && !(mayBeLong && k.heedsInterrupts())) {
    runRange(k.i64(0), length);
  } else {
    const Var done(k.i64(0));
    k.repeat([&] {
      const Value first = done.get();
      done.set(first + min(length - first, Tuning::kPositionsBetweenPolls));
      runRange(first, done.get());
      const Var again(k.boolean(false));
      k.rarely(done.get() < length, [&] { again.set(!scope.runHasFailed()); });
      return again.get();
    });
  }
  States totals;
  for (const ir::Stmt* stmt : pass.body.body) {
    if (states.contains(stmt)) totals[stmt] = states.at(stmt).flushed().get();
  }
  return totals;
}

Values totalsOf(const ir::Pass& pass, const ir::Module& module, const States& totals) {
  Values values;
  for (const ir::Value result : pass.body.results) {
    if (!module.typeOf(result).isScalar()) continue;
    const Values& total = totals.at(module.definitionOf(result));
    values.push_back(total[module.positionOf(result) % total.size()]);
  }
  return values;
}

Prologue::Prologue(Emitter& k, const ir::Module& module, const plan::Kernel& kernel)
    : scope(k, module, Access::Constant), pass(*kernel.pass->as<ir::Pass>()) {
  scope.run(kernel.prologue);
  length = max(min(scope[pass.length], argumentOf(k, plan::Kernel::kBound)), 0);
  for (size_t i = 0; i < pass.body.results.size(); ++i) {
    const ir::Value result = pass.body.results[i];
    if (module.typeOf(result).stored) scope.share(module.originOf(result), kernel.pass->results[i]);
  }
}

void runEpilogue(Emitter& k, const ir::Module& module, const plan::Kernel& kernel, const States& totals) {
  // It may load what other blocks have just stored.
  Evaluator scope(k, module, kernel.pass ? Access::Shared : Access::Constant);
  if (kernel.pass) {
    ir::Values names = kernel.pass->results;
    llvm::erase_if(names, [&](ir::Value result) { return !module.typeOf(result).isScalar(); });
    scope.bind(names, totalsOf(*kernel.pass->as<ir::Pass>(), module, totals));
  }
  scope.run(kernel.epilogue);
  for (const auto& [value, slot] : kernel.saves) k.store(slotOf(k, slot), toWord(scope[value]));
  if (kernel.clears) k.store(slotOf(k, *kernel.clears), k.constant(Scalar::U64, 0));
}

bool isSerial(const plan::Kernel& kernel) { return !kernel.pass || ir::phasesOf(*kernel.pass->regions[0]).sequential; }

void runSerialKernel(Emitter& k, const ir::Module& module, const plan::Kernel& kernel) {
  States totals;
  if (kernel.pass) {
    const Prologue prologue(k, module, kernel);
    totals = runSerially(prologue.scope, prologue.pass, prologue.length);
  }
  runEpilogue(k, module, kernel, totals);
}

}  // namespace pipec::codegen
