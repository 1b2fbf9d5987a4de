#include "compiler/passes/lift/Serial.h"

#include <algorithm>
#include <map>

#include "compiler/ir/Guard.h"
#include "compiler/passes/lift/Choice.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

constexpr int64_t kMaxUnrolledCost = 1024;

/// A constant that the length cannot exceed, if it plainly has one.
int64_t boundOf(const Module& module, Value length) {
  if (const auto constant = module.constantOf(length)) return static_cast<int64_t>(*constant);
  if (const Values* both = module.operandsOf(length, Op::Min)) {
    return std::min(boundOf(module, (*both)[0]), boundOf(module, (*both)[1]));
  }
  if (const Values* both = module.operandsOf(length, Op::Max)) {
    return std::max(boundOf(module, (*both)[0]), boundOf(module, (*both)[1]));
  }
  if (const Values* choice = module.operandsOf(length, Op::Select)) {
    return std::max(boundOf(module, (*choice)[1]), boundOf(module, (*choice)[2]));
  }
  return INT64_MAX;
}

/// Copies a pass's body for one position, and carries its running states on.
class Step : public Guarded {
 public:
  Step(Builder& builder, Value inside, std::map<const Stmt*, Values>& states)
      : Guarded(builder, inside), inside_(inside), states_(states) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    const auto state = states_.find(&stmt);
    if (state == states_.end()) return Guarded::rewrite(stmt);
    const Combine combine = std::get<Combine>(copy(stmt));
    const Values before = state->second.empty() ? combine.initial : state->second;
    state->second = b_.branch(
        b_.compute(Op::And, {inside_, combine.guard}),
        [&] { return ir::apply(b_, combine.op, join(before, combine.items)); }, [&] { return before; });
    return join(join(before, state->second), state->second);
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
    const auto* pass = std::get_if<Pass>(&node);
    if (!pass || !std::ranges::all_of(m_.typesOf(stmt.results), &Type::isScalar)) return b_.emit(std::move(node));
    // Even an empty pass takes a step, which gives its initial states.
    const int64_t steps = std::max<int64_t>(boundOf(m_, pass->length), 1);
    const bool fits = steps <= kShortRow && steps * costOf(pass->body.body) <= kMaxUnrolledCost;
    return fits ? unroll(*pass, steps) : b_.emit(std::move(node));
  }

 private:
  Values unroll(const Pass& pass, int64_t steps) {
    std::map<const Stmt*, Values> states;
    for (const Stmt* stmt : pass.body.body) {
      if (stmt->is<Combine>()) states[stmt] = {};
    }
    Values totals;
    for (int64_t i = 0; i < steps; ++i) {
      totals = Step(b_, b_.compute(Op::Lt, {b_.integer(i), pass.length}), states).apply(pass.body, {b_.integer(i)});
    }
    return totals;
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
