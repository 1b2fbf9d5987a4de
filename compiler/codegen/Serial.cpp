#include "compiler/codegen/Serial.h"

#include <algorithm>

#include "compiler/codegen/Lockstep.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/Sums.h"

namespace pipec::codegen {
namespace {

/// The nest of an innermost pass, if testing its loads first and unrolling it would gain anything.
std::optional<Nest> nestWorthTesting(const Evaluator& scope, const ir::Pass& pass) {
  const ir::Module& module = scope.module();
  const ir::Block& body = pass.body.body;
  // Most loops that fill a thread's own memory are short.
  const auto writes = [&](const ir::Stmt* stmt) { return stmt->positional && scope.isOwn(stmt->results[0]); };
  if (ir::effectsOf(body).passes || 2 * ir::costOf(body) > Tuning::kUnrolledLoopCost ||
      module.boundsOf(pass.length).most < Running::kRun || std::ranges::any_of(body, writes)) {
    return std::nullopt;
  }
  Nest nest(module, pass.body, std::nullopt);
  return nest.isRegular() && !nest.reads().empty() ? std::optional(std::move(nest)) : std::nullopt;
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

ir::Values factorsOf(const ir::Module& module, std::span<const ir::Stmt* const> body, const ir::Stmt& combine) {
  const auto* node = combine.as<ir::Combine>();
  if (!node || node->sums.empty() || node->sums[0] == ir::SumField::Head || module.constantOf(node->guard) != 1)
    return {};
  const ir::Values* narrow = module.operandsOf(node->items[0], ir::Op::Widen);
  const ir::Value item = narrow ? (*narrow)[0] : node->items[0];
  const ir::Values* factors = module.operandsOf(item, ir::Op::Mul);
  const bool isNarrow = module.scalarOf(item) == ir::narrowTypesOf(module, *node)[0];
  return factors && isNarrow && llvm::is_contained(body, module.definitionOf(item)) ? *factors : ir::Values{};
}

void runCombine(Evaluator& item, std::span<const ir::Stmt* const> body, const ir::Stmt& combine, const Running& state) {
  const Values before = state.get();
  const ir::Values factors = factorsOf(item.module(), body, combine);
  factors.empty() ? state.advance(item, item.emitter().boolean(true)) : state.addProduct(item[factors]);
  bindRunning(item, combine, before, state.get());
}

void runPosition(const Evaluator& scope, const ir::Pass& pass, Value position, const RunningStates& states) {
  Evaluator item = scope.inner();
  item.bind(pass.body.params[0], position);
  for (const ir::Stmt* stmt : pass.body.body) {
    if (stmt->is<ir::Combine>()) {
      runCombine(item, pass.body.body, *stmt, states.at(stmt));
    } else {
      item.run(*stmt);
    }
  }
}

RunningStates initialStatesOf(const Evaluator& scope, const ir::Pass& pass) {
  RunningStates states;
  for (const ir::Stmt* stmt : pass.body.body) {
    if (const auto* combine = stmt->as<ir::Combine>()) states.try_emplace(stmt, scope, *stmt, scope[combine->initial]);
  }
  return states;
}

void runInStretches(const Evaluator& scope, const ir::Pass& pass, Value length,
                    const std::function<void(Value first, Value end)>& run) {
  Emitter& k = scope.emitter();
  const std::optional<Word> known = scope.module().constantOf(pass.length);
  // After a failed check a length may be absurd, so a long loop looks for a failure now and then.
  const bool mayFail = scope.mayFail() && !known;
  const bool mayBeLong = known.value_or(~Word{0}) > Tuning::kPositionsBetweenPolls;
  if (!mayFail && !(mayBeLong && k.heedsInterrupts())) {
    k.heedInterrupt();
    return run(k.i64(0), length);
  }
  const Var done(k.i64(0));
  k.repeat([&] {
    const Value first = done.get();
    done.set(first + min(length - first, Tuning::kPositionsBetweenPolls));
    k.heedInterrupt();
    run(first, done.get());
    const Var again(k.boolean(false));
    k.rarely(done.get() < length, [&] { again.set(!scope.runHasFailed()); });
    return again.get();
  });
}

States runSerially(const Evaluator& scope, const ir::Pass& pass, Value length) {
  const RunningStates states = initialStatesOf(scope, pass);
  const std::optional<Nest> nest = nestWorthTesting(scope, pass);
  const ir::Effects effects = ir::effectsOf(pass.body.body);
  const auto runCarefully = [&](Value first, Value end) {
    loopInRuns(first, end, states, !effects.loops && !effects.passes && !nest,
               [&](Value position) { runPosition(scope, pass, position, states); });
  };
  runInStretches(scope, pass, length, [&](Value first, Value end) {
    if (!nest) return runCarefully(first, end);
    Lockstep::Scopes corner{scope.inner()};
    corner[0].bind(pass.body.params[0], first);
    nest->assume(corner[0]);
    const Side side{{{pass.body.params[0], 1}}, end - first};
    scope.emitter().branch(
        nest->test(corner[0], {&side, 1}),
        [&] { Lockstep(*nest, {ByAxis()}).loop(corner, pass, {&states, 1}, first, end); },
        [&] { runCarefully(first, end); });
  });
  return totalsOf(pass, states);
}

States totalsOf(const ir::Pass& pass, const RunningStates& states) {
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
  if (kernel.verdict) verdict.emplace(k, *kernel.verdict);
  length = max(min(scope[pass.length], argumentOf(k, plan::Kernel::kBound)), 0);
  for (size_t i = 0; i < pass.body.results.size(); ++i) {
    const ir::Value result = pass.body.results[i];
    if (module.typeOf(result).stored) scope.share(module.originOf(result), kernel.pass->results[i]);
  }
  ir::walk(pass.body.body, [&](const ir::Stmt& stmt) {
    const auto* node = stmt.as<ir::Compute>();
    if (node && isLongDivision(*node) && scope.knows(node->operands[1])) scope.prepareDivisor(node->operands[1]);
  });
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
  for (const auto& [value, argument] : kernel.exports) {
    const Value item = scope[value], address = argumentOf(k, argument);
    k.when(address != 0, [&] { k.store(k.globalArray(item.type, address), item); });
  }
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
