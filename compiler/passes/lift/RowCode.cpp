#include "compiler/passes/lift/RowCode.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes::lift {

using namespace ir;

void Captures::bindIn(ViewReader& scope, Builder& builder, Value number) const {
  scope.bind({row}, {number});
  scope.bind(checked, Values(checked.size(), builder.boolean(true)));
  scope.bind(stored, builder.at(buffers, number));
  scope.run(recomputed);
}

RowCode::RowCode(Builder& builder, Value rows, Value row, Block statements)
    : b_(&builder), rows_(rows), row_(row), statements_(std::move(statements)), own_{row} {
  for (const Stmt* stmt : statements_) {
    own_.insert(stmt->results.begin(), stmt->results.end());
    const auto* check = stmt->as<Check>();
    if (check && defines(check->condition)) checked_.push_back(check->condition);
  }
  // A costly scalar is stored, so it adds nothing to the cost of its users.
  std::unordered_map<Value, int64_t> costs;
  for (const Stmt* stmt : statements_) {
    int64_t cost = stmt->cost;
    for (const Value input : stmt->inputs) cost += costs[input];
    for (const Value result : stmt->results) {
      if (std::ranges::count(checked_, result) > 0) continue;
      if (!builder.module().typeOf(result).isScalar()) {
        // An array is not stored for each row, so what is read from one that takes a loop or a check must be.
        if (!stmt->effects.speculatable()) costs[result] = tuning::kMaxRecomputedCost + 1;
      } else if (cost > tuning::kMaxRecomputedCost || !stmt->effects.speculatable()) {
        costly_.insert(result);
      } else {
        costs[result] = cost;
      }
    }
  }
}

RowCode RowCode::onlyIf(Value condition) const {
  RowCode code = *this;
  code.rows_ = b_->select(condition, rows_, b_->integer(0));
  return code;
}

RowCode RowCode::extended(const std::function<void()>& fill) const {
  const Region longer = b_->extend({{row_}, statements_, {}}, [&](const Values& results) {
    fill();
    return results;
  });
  return {*b_, rows_, row_, longer.body};
}

Values RowCode::pass(const std::function<Values(ViewReader&)>& fill, std::optional<Pass::Team> team) const {
  Region body = b_->overPositions([&](Value number) {
    ViewReader scope(*b_);
    scope.bind({row_}, {number});
    scope.run(statements_);
    return fill(scope);
  });
  // Without what they do not need, equal passes over the same rows are spelled alike, and are emitted once.
  return b_->emit(Pass{rows_, withoutDeadCode(b_->module(), std::move(body)), {}, team});
}

Captures RowCode::capture(const Values& values) const {
  Captures captures{row_, checked_};
  std::set<Value> needed(values.begin(), values.end());
  for (const Stmt* stmt : statements_ | std::views::reverse) {
    bool recomputes = false;
    for (const Value result : stmt->results) {
      if (!needed.contains(result) || std::ranges::count(checked_, result) > 0) continue;
      if (isCostly(result)) captures.stored.push_back(result);
      recomputes |= !isCostly(result);
    }
    if (!recomputes) continue;
    captures.recomputed.push_back(stmt);
    needed.insert(stmt->inputs.begin(), stmt->inputs.end());
  }
  std::ranges::reverse(captures.recomputed);
  if (!captures.stored.empty()) {
    captures.buffers = pass([&](ViewReader& row) { return b_->store(row.mapped(row_), row.mapped(captures.stored)); });
  }
  return captures;
}

}  // namespace pipec::passes::lift
