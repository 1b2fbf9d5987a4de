#include "compiler/codegen/Lockstep.h"

#include <algorithm>

#include "compiler/codegen/Fetch.h"
#include "compiler/codegen/Serial.h"
#include "compiler/codegen/Tuning.h"

namespace pipec::codegen {

int64_t unrollingOf(const ir::Region& body) {
  if (ir::effectsOf(body.body).passes) return 1;
  int64_t steps = Running::kRun;
  while (steps > 1 && steps * ir::costOf(body.body) > Tuning::kUnrolledLoopCost) steps /= 2;
  return steps;
}

void Lockstep::run(Scopes& scopes, const ir::Region& body) const {
  fetch({&scopes, 1}, body.params[0], std::nullopt);
  runBlock(scopes, body.body, {});
}

void Lockstep::loop(const Scopes& scopes, const ir::Pass& pass, std::span<const RunningStates> states, Value first,
                    Value end) const {
  Emitter& k = *first.k;
  const ir::Region& body = pass.body;
  const auto runSteps = [&](Value start, int64_t count, std::optional<Value> wanted = std::nullopt) {
    std::vector<Scopes> steps = open(scopes, body, start, count, wanted);
    for (int64_t i = 0; i < count; ++i)
      k.when(wanted && i > 0 ? *wanted > i : k.boolean(true), [&] { runBlock(steps[i], body.body, states); });
  };
  const auto flushAll = [&] { std::ranges::for_each(states, flush); };
  const int64_t unrolling = unrollingOf(body);
  if (unrolling == 1) return loopAndFlush(first, end, flushAll, false, [&](Value position) { runSteps(position, 1); });

  const Value rest = first + (max(end - first, 0) & -Running::kRun);
  k.loop(first, rest, Running::kRun, [&](Value start) {
    k.loop(k.i64(0), Running::kRun, unrolling, [&](Value place) { runSteps(start + place, unrolling); });
    flushAll();
  });
  // Most windows are short, so the steps that are left over must share their loads too.
  if (scopes.size() > 1 && unrolling == Running::kRun) {
    k.when(rest < end, [&] { runSteps(rest, unrolling - 1, (end - rest).to(Scalar::I32)); });
  } else {
    k.loop(rest, end, 1, [&](Value position) { runSteps(position, 1); });
  }
  flushAll();
}

std::vector<Lockstep::Scopes> Lockstep::open(const Scopes& scopes, const ir::Region& body, Value first, int64_t count,
                                             std::optional<Value> wanted) const {
  std::vector<Scopes> steps(count);
  for (int64_t i = 0; i < count; ++i) {
    for (const Evaluator& scope : scopes) steps[i].emplace_back(scope.inner()).bind(body.params[0], first + i);
  }
  fetch(steps, body.params[0], wanted);
  return steps;
}

void Lockstep::fetch(std::span<Scopes> steps, ir::Value loop, std::optional<Value> wanted) const {
  const Evaluator& first = steps[0][0];
  struct Use {
    Evaluator* scope;
    ir::Value result;
    Place place;
  };
  std::vector<Use> uses;
  Needs needs;
  for (int64_t step = 0; step < std::ssize(steps); ++step) {
    for (const auto& [result, read] : nest_.reads()) {
      if (read.loop != loop || first.knows(result)) continue;
      for (const auto [scope, move] : llvm::zip_equal(steps[step], moves_)) {
        const Polynomial base = read.index.base + read.index.changeBy(move) + (read.index.stepOf(loop) * step);
        uses.push_back({&scope, result, {read.buffer, {read.index.steps, base}}});
        needs.try_emplace(uses.back().place, step);
      }
    }
  }
  const std::map<Place, Value> fetched = codegen::fetch(first, needs, dense_, std::ssize(steps), wanted);
  for (const Use& use : uses) use.scope->bind(use.result, fetched.at(use.place));
}

void Lockstep::runBlock(Scopes& scopes, const ir::Block& block, std::span<const RunningStates> states) const {
  for (const ir::Stmt* stmt : block) {
    if (stmt->positional && states.empty()) continue;
    if (stmt->is<ir::Combine>()) {
      for (const auto [own, scope] : llvm::zip_equal(states, scopes)) runCombine(scope, block, *stmt, own.at(stmt));
    } else if (stmt->is<ir::Pass>()) {
      runPass(scopes, *stmt);
    } else if (stmt->is<ir::If>()) {
      runBranch(scopes, *stmt);
    } else if (!nest_.settles(*stmt)) {
      for (Evaluator& scope : scopes) scope.run(*stmt);
    }
  }
}

void Lockstep::runBranch(Scopes& scopes, const ir::Stmt& stmt) const {
  const ir::If& node = *stmt.as<ir::If>();
  const Value condition = scopes[0][node.condition];
  const auto agrees = [&](const Evaluator& scope) { return scope[node.condition].raw == condition.raw; };
  if (!std::ranges::all_of(scopes, agrees)) {
    for (Evaluator& scope : scopes) scope.run(stmt);
    return;
  }
  const auto take = [&](const ir::Region& arm) {
    runBlock(scopes, arm.body, {});
    Values results;
    for (const Evaluator& scope : scopes) llvm::append_range(results, scope[arm.results]);
    return results;
  };
  const Values results =
      condition.k->choose(condition, [&] { return take(node.then); }, [&] { return take(node.otherwise); });
  auto next = results.begin();
  for (Evaluator& scope : scopes) {
    for (const ir::Value result : stmt.results) scope.bind(result, *next++);
  }
}

void Lockstep::runPass(Scopes& scopes, const ir::Stmt& stmt) const {
  const ir::Pass& pass = *stmt.as<ir::Pass>();
  std::vector<RunningStates> states;
  states.reserve(scopes.size());
  for (const Evaluator& scope : scopes) states.push_back(initialStatesOf(scope, pass));
  // The caller has bounded the length already. Saying so lets the counter be narrow.
  const Value length = min(max(scopes[0][pass.length], 0), Tuning::kPositionsBetweenPolls);
  loop(scopes, pass, states, length.k->i64(0), length);
  for (const auto [scope, own] : llvm::zip_equal(scopes, states))
    scope.bind(stmt.results, totalsOf(pass, scope.module(), totalsOf(pass, own)));
}

}  // namespace pipec::codegen
