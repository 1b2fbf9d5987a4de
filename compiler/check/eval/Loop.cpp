#include "compiler/check/eval/Loop.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Branch.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/LoopState.h"
#include "compiler/check/eval/Names.h"

namespace pipec::checker {
namespace {

// No script can use a keyword as a name.
constexpr std::string_view kLeftLoop = "break";
constexpr std::string_view kLeftRound = "in";
constexpr std::string_view kPosition = "for";

Scope::Slot bindHidden(Context& cx, Scope& scope, std::string_view name, ir::Value value) {
  return scope.slotOf(scope.bind(name, Binding::Kind::Variable, cx.typed(value)));
}

ir::Value flag(const Scope& scope, std::string_view name) { return scope.find(name)->value.get<Typed>().value; }

void setFlag(Context& cx, Scope& scope, std::string_view name, bool value) {
  scope.assign(scope.slotOf(*scope.find(name)), cx.typed(cx.builder.boolean(value)));
}

/// Emits a loop that runs `round` until it gives false, unless the state has to take back what it assumed.
std::optional<ir::Values> tryLoop(Context& cx, LoopState& state, const ir::Values& initial,
                                  const std::function<ir::Value()>& round) {
  ir::Builder& b = cx.builder;
  const auto nested = cx.inside(Construct::Loop);
  const bool bounded = cx.boundsLoops;
  const llvm::SaveAndRestore inner(cx.boundsLoops, false);
  const ir::Region code = b.region(cx.module.typesOf(initial), [&](const ir::Values& params) {
    state.restore(params);
    return ir::Values{round()};
  });
  bool holds = false;
  ir::Region body = b.extend(code, [&](const ir::Values& again) {
    holds = state.keepsLengths(code.body);
    return holds ? ir::join(again, state.save()) : again;
  });
  return holds ? std::optional(b.emit(ir::Loop{initial, std::move(body), bounded})) : std::nullopt;
}

/// If `enters` holds, runs `round` until it gives false.
void emitLoop(Context& cx, Scope& scope, LoopState& state, ir::Value enters, const std::function<ir::Value()>& round) {
  const Scope::Moment start = scope.now();
  const size_t outputs = cx.module.outputs.size();
  for (;; scope.undoAssignments(start), cx.module.outputs.resize(outputs)) {
    const ir::Values initial = state.save();
    std::optional<ir::Values> results;
    ir::Region loop =
        cx.builder.region([&] { return (results = tryLoop(cx, state, initial, round)).value_or(initial); });
    if (results) return state.finish(cx.builder.emit(ir::If{enters, std::move(loop), {.results = initial}}));
  }
}

void runRound(Context& cx, Scope& scope, const ast::Expr& body, Flow flow) {
  const Scope::Block names(scope);
  bindHidden(cx, scope, kLeftRound, cx.builder.boolean(false));
  execute(cx, scope, body, {flow.prints, true});
}

void runRound(Context& cx, Scope& scope, const ast::For& loop, const Value& item, Flow flow) {
  const Scope::Block names(scope);
  bindPattern(cx, scope, loop.pattern, item);
  runRound(cx, scope, loop.body, flow);
}

/// Runs `rest` where the flag is false, and so the loop has not been left.
void unless(Context& cx, Scope& scope, std::string_view name, const std::function<void()>& rest) {
  const auto goOn = [&] {
    const Scope::Block names(scope);
    setFlag(cx, scope, name, false);
    setFlag(cx, scope, kLeftLoop, false);
    rest();
    return Value();
  };
  branch(cx, scope, flag(scope, name), [] { return Value(); }, goOn);
}

void loopByPosition(Context& cx, Scope& scope, const ast::For& loop, const Array& items, Flow flow) {
  ir::Builder& b = cx.builder;
  const Scope::Slot position = bindHidden(cx, scope, kPosition, b.integer(0));
  const auto inside = [&](ir::Value i) { return b.compute(ir::Op::Lt, {i, items.length}); };
  LoopState state(cx, scope, loop.assigned, {position});
  emitLoop(cx, scope, state, inside(b.integer(0)), [&] {
    const ir::Value i = scope[position].get<Typed>().value;
    runRound(cx, scope, loop, itemAt(cx, items, i), flow);
    const ir::Value next = b.compute(ir::Op::Add, {i, b.integer(1)});
    scope.assign(position, cx.typed(next));
    const ir::Value goesOn = b.negation(flag(scope, kLeftLoop));
    return b.compute(ir::Op::And, {goesOn, inside(next)});
  });
}

/// As a pass, the loop cannot stop early, but it fuses with the filter that feeds it, which then stores nothing.
void loopAsPass(Context& cx, Scope& scope, const ast::For& loop, const Array& items, LoopState& state) {
  ir::Builder& b = cx.builder;
  const auto nested = cx.inside(Construct::Loop);
  const ir::Values initial = state.save();
  state.restore(b.pass(items.length, [&](ir::Value position) {
    const ir::Values item = b.at(items.columns, position);
    ir::Region op = b.region(cx.module.typesOf(ir::join(initial, item)), [&](const ir::Values& params) {
      state.restore(params);
      const Value value = unflatten(items.type.item(), std::span(params).subspan(initial.size()));
      unless(cx, scope, kLeftLoop, [&] { runRound(cx, scope, loop, value, {}); });
      return state.save();
    });
    return ir::statesOf(b.emit(ir::Combine{ir::Algebra::Sequential, initial, item, b.boolean(true), std::move(op)}))
        .total;
  }));
}

}  // namespace

void executeFor(Context& cx, Scope& scope, const ast::For& loop, Flow flow) {
  const Value value = evaluate(cx, scope, loop.items);
  const auto blame = cx.at(loop.items.range);
  const Array& items = requireArray(cx, value);

  const Scope::Block names(scope);
  const Scope::Slot left = bindHidden(cx, scope, kLeftLoop, cx.builder.boolean(false));
  if (isFiltered(cx, items) && cx.place.nesting != Nesting::TopLevel && arrayDepth(items.type) == 1) {
    LoopState state(cx, scope, loop.assigned, {left});
    if (!state.holdsArrays()) return loopAsPass(cx, scope, loop, items, state);
  }
  loopByPosition(cx, scope, loop, items, flow);
}

void executeWhile(Context& cx, Scope& scope, const ast::While& loop, Flow flow) {
  const Scope::Block names(scope);
  const auto condition = [&] { return evaluateCondition(cx, scope, loop.condition); };
  const ir::Value enters = condition();
  bindHidden(cx, scope, kLeftLoop, cx.builder.boolean(false));
  LoopState state(cx, scope, loop.assigned, {});
  emitLoop(cx, scope, state, enters, [&] {
    runRound(cx, scope, loop.body, flow);
    const ir::Value left = flag(scope, kLeftLoop);
    if (left == cx.builder.boolean(false)) return condition();
    const auto stop = [&] { return cx.typed(cx.builder.boolean(false)); };
    return branch(cx, scope, left, stop, [&] { return cx.typed(condition()); }).get<Typed>().value;
  });
}

void executeBreak(Context& cx, Scope& scope) {
  setFlag(cx, scope, kLeftLoop, true);
  executeContinue(cx, scope);
}

void executeContinue(Context& cx, Scope& scope) { setFlag(cx, scope, kLeftRound, true); }

bool mayHaveLeftRound(Context& cx, const Scope& scope) { return flag(scope, kLeftRound) != cx.builder.boolean(false); }

void unlessLeftRound(Context& cx, Scope& scope, const std::function<void()>& rest) {
  unless(cx, scope, kLeftRound, rest);
}

}  // namespace pipec::checker
