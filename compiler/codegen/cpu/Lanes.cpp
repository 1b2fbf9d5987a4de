#include "compiler/codegen/cpu/Lanes.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/Lockstep.h"
#include "compiler/codegen/Serial.h"
#include "compiler/codegen/cpu/Vectors.h"

namespace pipec::codegen {
namespace {

/// With the factors of those that stand in a loop's `body`.
ir::Values inputsOf(const ir::Module& module, std::span<const ir::Stmt* const> block,
                    std::span<const ir::Stmt* const> body) {
  ir::Values inputs;
  for (const ir::Stmt* stmt : block)
    inputs = join(join(std::move(inputs), stmt->inputs), factorsOf(module, body, *stmt));
  return inputs;
}

/// One position's states for the `Combine`s of a block. They refer to `item`.
RunningStates restore(const Evaluator& item, std::span<const ir::Stmt* const> block, const Lanes::Tables& tables,
                      Value lane) {
  RunningStates states;
  for (const ir::Stmt* stmt : block) {
    if (!stmt->positional) continue;
    states.try_emplace(stmt, item, *stmt, item[stmt->as<ir::Combine>()->initial]);
    states.at(stmt).restore(tables.at(stmt).get(lane));
  }
  return states;
}

void save(const RunningStates& states, std::span<const ir::Stmt* const> block, const Lanes::Tables& tables,
          Value lane) {
  for (const ir::Stmt* stmt : block) {
    if (stmt->positional) tables.at(stmt).set(lane, states.at(stmt).save());
  }
}

}  // namespace

Lanes::Lanes(const Nest& nest, const ir::Region& body, Evaluator& corner, Value count, int64_t most, Staged staged)
    : k_(corner.emitter()),
      nest_(nest),
      body_(body),
      corner_(corner),
      count_(count),
      most_(most),
      staged_(std::move(staged)),
      failed_(k_.boolean(false)),
      varying_(body.params) {
  findVarying(body.body);
}

void Lanes::findVarying(const ir::Block& block) {
  for (const ir::Stmt* stmt : block) {
    if (stmt->effects.passes) {
      for (const ir::Region* region : stmt->regions) findVarying(region->body);
    }
    if (stmt->results.empty() || nest_.settles(*stmt) || corner_.knows(stmt->results[0])) continue;
    const auto read = nest_.reads().find(stmt->results[0]);
    const bool varies = read != nest_.reads().end()
                            ? read->second.index.stepOf(body_.params[0]) != 0
                            : stmt->effects.passes || stmt->positional || varying_.hasAnyOf(stmt->inputs);
    if (varies) varying_.add(stmt->results);
  }
}

Value Lanes::test() {
  const Side side{{{body_.params[0], 1}}, count_};
  nest_.assume(corner_);
  Value passes = nest_.test(corner_, {&side, 1});
  for (const auto& [result, read] : nest_.reads()) {
    if (varying_.has(result)) passes = passes & corner_.column(read.buffer).isDense();
  }
  return passes;
}

Value Lanes::run() {
  runRegion(corner_, body_, {});
  return !failed_.get();
}

Evaluator Lanes::item(Value lane) const {
  ir::Block positional = body_.body;
  std::erase_if(positional, [](const ir::Stmt* stmt) { return !stmt->positional; });
  return scopeOf(corner_, inputsOf(corner_.module(), positional, {}), lane);
}

void Lanes::runRegion(Evaluator& shared, const ir::Region& region, const Loop& loop) {
  shared.deferChecks(failed_);
  Block rest = region.body;
  while (!rest.empty()) {
    const size_t straight =
        std::ranges::find_if(rest, [](const ir::Stmt* s) { return s->effects.passes; }) - rest.begin();
    ir::ValueSet usedLater(ir::join(inputsOf(shared.module(), rest.subspan(straight), loop.body), region.results));
    for (const ir::Stmt* stmt : rest.first(straight)) {
      if (stmt->positional && !loop.states.contains(stmt)) usedLater.add(stmt->inputs);
    }
    runStraight({&shared, 1}, rest.first(straight), usedLater, loop);
    if (straight == rest.size()) break;
    rest[straight]->is<ir::Pass>() ? runPass(shared, *rest[straight]) : runBranch(shared, *rest[straight]);
    rest = rest.subspan(straight + 1);
  }
}

void Lanes::runStraight(std::span<Evaluator> steps, Block block, const ir::ValueSet& usedLater, const Loop& loop) {
  ir::Block varying;
  for (const ir::Stmt* stmt : block) {
    if (nest_.settles(*stmt) || (stmt->positional && !loop.states.contains(stmt))) continue;
    if (varying_.hasAnyOf(stmt->results.empty() ? stmt->inputs : stmt->results)) {
      varying.push_back(stmt);
    } else {
      for (Evaluator& step : steps) runIn(step, *stmt, k_.i64(0));
    }
  }
  if (varying.empty()) return;
  const ir::Values inputs = inputsOf(corner_.module(), varying, loop.body);
  forEach(steps[0], inputs, [&](const Evaluator& first, Value lane) {
    const Var failed(k_.boolean(false));
    const RunningStates states = restore(first, varying, loop.states, lane);
    for (const Evaluator& step : steps) {
      Evaluator item = scopeOf(step, inputs, lane);
      item.deferChecks(failed);
      for (const ir::Stmt* stmt : varying) {
        stmt->positional ? runCombine(item, loop.body, *stmt, states.at(stmt)) : runIn(item, *stmt, lane);
        for (const ir::Value result : stmt->results) {
          if (usedLater.has(result) && item.knows(result)) keep(result, lane, item[result]);
        }
      }
    }
    if (std::ssize(steps) == Running::kRun) flush(states);
    save(states, varying, loop.states, lane);
    failed_.set(failed_.get() | failed.get());
  });
}

void Lanes::runIn(Evaluator& item, const ir::Stmt& stmt, Value lane) const {
  if (const auto* branch = stmt.as<ir::If>()) {
    if (const std::optional<bool> taken = knownTruth(item[branch->condition])) {
      const ir::Region& arm = *taken ? branch->then : branch->otherwise;
      for (const ir::Stmt* inner : arm.body) runIn(item, *inner, lane);
      return item.bind(stmt.results, item[arm.results]);
    }
  }
  const auto read = stmt.is<ir::Load>() ? nest_.reads().find(stmt.results[0]) : nest_.reads().end();
  if (read == nest_.reads().end()) return nest_.settles(stmt) ? void() : item.run(stmt);
  if (staged_.contains(read->first)) return item.bind(read->first, k_.load(staged_.at(read->first) + lane));
  const auto& [buffer, index, innermost] = read->second;
  const Column& column = item.column(buffer);
  const bool isDense = index.stepOf(body_.params[0]) != 0;
  item.bind(stmt.results[0], item.loadAt(buffer, column.after(column.items, index.in(item), isDense), 1)[0]);
}

void Lanes::runPass(Evaluator& shared, const ir::Stmt& stmt) {
  const ir::Pass& pass = *stmt.as<ir::Pass>();
  Loop loop{pass.body.body, {}};
  forEach(shared, stmt.inputs, [&](const Evaluator& item, Value lane) {
    const RunningStates states = initialStatesOf(item, pass);
    for (const ir::Stmt* inner : loop.body) {
      if (inner->positional) loop.states[inner] = alignedTable(k_, states.at(inner).save(), most_);
    }
    save(states, loop.body, loop.states, lane);
  });
  runInStretches(shared, pass, shared[pass.length],
                 [&](Value first, Value end) { runSteps(shared, stmt, loop, first, end); });
  forEach(shared, stmt.inputs, [&](const Evaluator& item, Value lane) {
    const Values totals = totalsOf(pass, shared.module(), totalsOf(pass, restore(item, loop.body, loop.states, lane)));
    for (const auto [result, total] : llvm::zip_equal(stmt.results, totals)) keep(result, lane, total);
  });
}

void Lanes::runSteps(const Evaluator& shared, const ir::Stmt& stmt, const Loop& loop, Value first, Value end) {
  const ir::Region& body = *stmt.regions[0];
  const auto scopeAt = [&](Value position) {
    Evaluator scope = shared.inner();
    scope.bind(body.params[0], position);
    return scope;
  };
  // A whole run of steps in one loop over the positions keeps their states in registers.
  if (unrollingOf(body) == Running::kRun) {
    const Value rest = first + (max(end - first, 0) & -Running::kRun);
    k_.loop(std::exchange(first, rest), rest, Running::kRun, [&](Value start) {
      std::vector<Evaluator> steps;
      steps.reserve(Running::kRun);
      for (int64_t i = 0; i < Running::kRun; ++i) steps.push_back(scopeAt(start + i));
      runStraight(steps, body.body, ir::ValueSet(), loop);
    });
  }
  const auto step = [&](Value position) {
    Evaluator scope = scopeAt(position);
    runRegion(scope, {{}, body.body, {}}, loop);
  };
  if (std::ranges::none_of(llvm::make_first_range(loop.states), sumsFloats)) return k_.loop(first, end, 1, step);
  const auto flushAll = [&] {
    forEach(shared, stmt.inputs, [&](const Evaluator& item, Value lane) {
      const RunningStates states = restore(item, loop.body, loop.states, lane);
      flush(states);
      save(states, loop.body, loop.states, lane);
    });
  };
  k_.when(first < end, [&] { loopAndFlush(first, end, flushAll, false, step); });
}

void Lanes::runBranch(Evaluator& shared, const ir::Stmt& stmt) {
  const ir::If& node = *stmt.as<ir::If>();
  const auto take = [&](const ir::Region& arm) {
    Evaluator inner = shared.inner();
    runRegion(inner, arm, {});
    forEach(inner, arm.results, [&](const Evaluator& item, Value lane) {
      for (const auto [result, value] : llvm::zip_equal(stmt.results, arm.results)) keep(result, lane, item[value]);
    });
  };
  k_.branch(shared[node.condition], [&] { take(node.then); }, [&] { take(node.otherwise); });
}

void Lanes::forEach(const Evaluator& shared, const ir::Values& inputs,
                    const std::function<void(Evaluator&, Value)>& body) const {
  const auto visit = [&](Value lane) {
    Evaluator item = scopeOf(shared, inputs, lane);
    body(item, lane);
  };
  k_.loop(k_.i64(0), count_, 1, visit, Iterations::Independent);
}

Evaluator Lanes::scopeOf(const Evaluator& shared, const ir::Values& inputs, Value lane) const {
  Evaluator item = shared.inner();
  item.bind(body_.params[0], corner_[body_.params[0]] + lane);
  for (const ir::Value input : inputs) {
    if (kept_.contains(input) && !item.knows(input)) item.bind(input, kept_.at(input).get(lane)[0]);
  }
  return item;
}

void Lanes::keep(ir::Value name, Value lane, Value value) {
  if (!kept_.contains(name)) kept_[name] = alignedTable(k_, {value}, most_);
  kept_.at(name).set(lane, {value});
}

}  // namespace pipec::codegen
