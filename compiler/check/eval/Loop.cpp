#include "compiler/check/eval/Loop.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Branch.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Stored.h"

namespace pipec::checker {
namespace {

using Slots = std::vector<Scope::Slot>;

// No script can use a keyword as a name.
constexpr std::string_view kBroken = "break";
constexpr std::string_view kPosition = "for";

Scope::Slot bindHidden(Context& cx, Scope& scope, std::string_view name, ir::Value value) {
  return scope.slotOf(scope.bind(name, Binding::Kind::Variable, cx.typed(value)));
}

ir::Value broken(const Scope& scope) { return scope.find(kBroken)->value.get<Typed>().value; }

void setBroken(Context& cx, Scope& scope, bool value) {
  scope.assign(scope.slotOf(*scope.find(kBroken)), cx.typed(cx.builder.boolean(value)));
}

/// The variables that a loop carries from one round to the next.
class State {
 public:
  State(Context& cx, Scope& scope, const std::vector<std::string>& assigned, Slots hidden)
      : cx_(cx), scope_(scope), slots_(std::move(hidden)) {
    for (const std::string& name : assigned) {
      const Binding* binding = scope.find(name);
      if (!binding || binding->kind != Binding::Kind::Variable) continue;
      // Where no array can be stored, an assignment to one is refused; so this name is another variable's there.
      if (arrayDepth(binding->value.type()) > 0 && !allowsStorage(cx.place.nesting)) continue;
      slots_.push_back(scope.slotOf(*binding));
    }
    type_ = current().type();
  }

  ir::Values save() { return store(cx_, current()); }
  void restore(std::span<const ir::Value> leaves) {
    scope_.write(slots_, load(cx_, type_, leaves).get<Fields>().values);
  }

 private:
  Value current() const { return Fields{scope_.read(slots_)}; }

  Context& cx_;
  Scope& scope_;
  Slots slots_;
  Type type_;
};

/// If `enters` holds, runs `round` until it gives false.
void emitLoop(Context& cx, State state, ir::Value enters, const std::function<ir::Value()>& round) {
  ir::Builder& b = cx.builder;
  const ir::Values initial = state.save();
  ir::Region loop = b.region([&] {
    ir::Region body = b.region(cx.module.typesOf(initial), [&](const ir::Values& params) {
      state.restore(params);
      const ir::Value again = round();
      return ir::join({again}, state.save());
    });
    return b.emit(ir::Loop{initial, std::move(body)});
  });
  state.restore(b.emit(ir::If{enters, std::move(loop), {.results = initial}}));
}

void runRound(Context& cx, Scope& scope, const ast::For& loop, const Value& item, Flow flow) {
  const Scope::Block names(scope);
  bindPattern(cx, scope, loop.pattern, item);
  execute(cx, scope, loop.body, {flow.prints, true});
}

void loopByPosition(Context& cx, Scope& scope, const ast::For& loop, const Array& items, Flow flow) {
  ir::Builder& b = cx.builder;
  const Scope::Slot position = bindHidden(cx, scope, kPosition, b.integer(0));
  const auto inside = [&](ir::Value i) { return b.compute(ir::Op::Lt, {i, items.length}); };
  emitLoop(cx, {cx, scope, loop.assigned, {position}}, inside(b.integer(0)), [&] {
    const ir::Value i = scope[position].get<Typed>().value;
    runRound(cx, scope, loop, itemAt(cx, items, i), flow);
    const ir::Value next = b.compute(ir::Op::Add, {i, b.integer(1)});
    scope.assign(position, cx.typed(next));
    const ir::Value goesOn = b.negation(broken(scope));
    return b.compute(ir::Op::And, {goesOn, inside(next)});
  });
}

/// As a pass, the loop cannot stop early, but it fuses with the filter that feeds it, which then stores nothing.
void loopAsPass(Context& cx, Scope& scope, const ast::For& loop, const Array& items) {
  ir::Builder& b = cx.builder;
  State state(cx, scope, loop.assigned, {scope.slotOf(*scope.find(kBroken))});
  const ir::Values initial = state.save();
  state.restore(b.pass(items.length, [&](ir::Value position) {
    const ir::Values item = b.at(items.columns, position);
    ir::Region op = b.region(cx.module.typesOf(ir::join(initial, item)), [&](const ir::Values& params) {
      state.restore(params);
      const Value value = unflatten(items.type.item(), std::span(params).subspan(initial.size()));
      unlessBroken(cx, scope, [&] { runRound(cx, scope, loop, value, {}); });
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
  const bool fuses = isFiltered(cx, items) && cx.place.nesting != Nesting::TopLevel && arrayDepth(items.type) == 1;

  const auto nested = cx.inside(Construct::ControlFlow);
  const Scope::Block names(scope);
  bindHidden(cx, scope, kBroken, cx.builder.boolean(false));
  fuses ? loopAsPass(cx, scope, loop, items) : loopByPosition(cx, scope, loop, items, flow);
}

void executeWhile(Context& cx, Scope& scope, const ast::While& loop, Flow flow) {
  const auto nested = cx.inside(Construct::ControlFlow);
  const Scope::Block names(scope);
  const auto condition = [&] { return evaluateCondition(cx, scope, loop.condition); };
  const ir::Value enters = condition();
  bindHidden(cx, scope, kBroken, cx.builder.boolean(false));
  emitLoop(cx, {cx, scope, loop.assigned, {}}, enters, [&] {
    execute(cx, scope, loop.body, {flow.prints, true});
    if (!mayHaveBroken(cx, scope)) return condition();
    const auto stop = [&] { return cx.typed(cx.builder.boolean(false)); };
    return branch(cx, scope, broken(scope), stop, [&] { return cx.typed(condition()); }).get<Typed>().value;
  });
}

void executeBreak(Context& cx, Scope& scope) { setBroken(cx, scope, true); }

bool mayHaveBroken(Context& cx, const Scope& scope) { return broken(scope) != cx.builder.boolean(false); }

void unlessBroken(Context& cx, Scope& scope, const std::function<void()>& rest) {
  const auto goOn = [&] {
    const Scope::Block names(scope);
    setBroken(cx, scope, false);
    rest();
    return Value();
  };
  branch(cx, scope, broken(scope), [] { return Value(); }, goOn);
}

}  // namespace pipec::checker
