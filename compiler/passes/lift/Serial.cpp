#include "compiler/passes/lift/Serial.h"

#include <algorithm>
#include <map>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/ir/Sums.h"
#include "compiler/ir/Tuning.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Copies a pass's body for one position, and carries its running states on. So few items need only the
/// narrow form of those.
class Step : public Guarded {
 public:
  Step(Builder& builder, Value inside, std::map<const Stmt*, Values>& states)
      : Guarded(builder, inside), inside_(inside), states_(states) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    const auto state = states_.find(&stmt);
    if (state == states_.end()) return Guarded::rewrite(stmt);
    const Combine combine = std::get<Combine>(copy(stmt));
    const auto narrow = [&](const Values& wide) { return narrowed(b_, combine.sums, wide); };
    const Values earlier = state->second.empty() ? narrow(combine.initial) : state->second;
    const Values before = widened(b_, combine.sums, earlier);
    const auto next = [&]() -> Values {
      if (combine.sums.empty() || earlier.size() > 1)
        return narrow(ir::apply(b_, combine.op, join(before, combine.items)));
      return {b_.compute(Op::Add, join(earlier, narrow(combine.items)))};
    };
    state->second = b_.branch(b_.compute(Op::And, {inside_, combine.guard}), next, [&] { return earlier; });
    const Values after = widened(b_, combine.sums, state->second);
    return join(join(before, after), after);
  }

 private:
  Value inside_;
  std::map<const Stmt*, Values>& states_;
};

class Unroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    auto* pass = std::get_if<Pass>(&node);
    return pass ? emitUnrolledIfShort(b_, std::move(*pass)) : b_.emit(std::move(node));
  }
};

/// Makes folds of the `Combine`s that `picks` holds for.
class Sequencer : public Rewriter {
 public:
  using Test = std::function<bool(const Combine&, bool nested)>;

  Sequencer(Builder& builder, Test picks) : Rewriter(builder), picks_(std::move(picks)) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    auto* combine = std::get_if<Combine>(&node);
    if (combine && picks_(*combine, nested())) combine->algebra = Algebra::Sequential;
    return b_.emit(std::move(node));
  }

 private:
  Test picks_;
};

}  // namespace

Values unrollShortPasses(Builder& builder, const Region& body, Value row) {
  return Unroller(builder).apply(body, {row});
}

Values emitUnrolledIfShort(Builder& builder, Pass pass) {
  const Module& module = builder.module();
  // Even an empty pass takes a step, which gives its initial states.
  const int64_t steps = std::max<int64_t>(module.boundsOf(pass.length).most, 1);
  const auto writes = [](const Stmt* stmt) { return stmt->positional && !stmt->is<Combine>(); };
  if (steps > tuning::kShortRow || steps * costOf(pass.body.body) > tuning::kMaxUnrolledCost ||
      std::ranges::any_of(pass.body.body, writes)) {
    return builder.emit(std::move(pass));
  }
  std::map<const Stmt*, Values> states;
  for (const Stmt* stmt : pass.body.body) {
    if (stmt->positional) states[stmt] = {};
  }
  Values totals;
  for (int64_t step = 0; step < steps; ++step) {
    const Value position = builder.integer(step);
    totals = Step(builder, builder.compute(Op::Lt, {position, pass.length}), states).apply(pass.body, {position});
  }
  return totals;
}

Values emitAsLoop(Builder& builder, const Pass& pass) {
  // Passes further in keep their counts, by which they fuse.
  Sequencer sequencer(builder, [](const Combine&, bool nested) { return !nested; });
  return builder.pass(pass.length, [&](Value position) { return sequencer.apply(pass.body, {position}); });
}

Region fixRounding(Builder& builder, const Region& body) {
  const auto holdsFloat = [&](Value field) { return isFloat(builder.module().scalarOf(field)); };
  Sequencer sequencer(builder, [&](const Combine& combine, bool nested) {
    return nested && combine.algebra != Algebra::Exact && std::ranges::any_of(combine.initial, holdsFloat);
  });
  return builder.overPositions([&](Value position) { return sequencer.apply(body, {position}); });
}

}  // namespace pipec::passes::lift
