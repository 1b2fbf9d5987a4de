// The arms' common type and the variables that any of them assigns are known only after the last one, so each is first
// built as a region without results, and then extended to yield them.
#include "compiler/check/Branch.h"

#include <algorithm>

#include "compiler/check/Convert.h"

namespace pipec::checker {
namespace {

class ChainBuilder {
 public:
  ChainBuilder(Context& cx, Scope& scope, const Chain& chain)
      : cx_(cx),
        b_(cx.builder),
        scope_(scope),
        chain_(chain),
        slots_(scope.variables()),
        before_(scope.read(slots_)),
        arms_(chain.conditions + 1) {}

  Value run() {
    const auto nested = cx_.inside(Construct::ControlFlow);
    evaluateFrom(0, chain_.first);
    findResultTypes();

    ir::Region rest = finish(arms_.back());
    for (size_t i = chain_.conditions - 1; i > 0; --i) {
      rest = b_.extend(arms_[i].prelude, [&](const ir::Values&) { return emitIf(arms_[i], std::move(rest)); });
    }
    const ir::Values leaves = emitIf(arms_[0], std::move(rest));

    const Value results = unflatten(results_, leaves);
    const Values& parts = results.get<Fields>().values;
    scope_.write(slots_, before_);
    for (size_t i = 0; i < assigned_.size(); ++i) scope_[slots_[assigned_[i]]] = parts[i];
    return parts.back();
  }

 private:
  struct Arm {
    ir::Region prelude;  ///< Computes the condition, unless that is the first.
    ir::Value condition;
    ir::Region body;
    Value value;
    Values variables;
  };

  void evaluateArm(size_t index) {
    const Values variables = scope_.read(slots_);
    Arm& arm = arms_[index];
    arm.body = b_.region([&] {
      arm.value = chain_.arm(index);
      return ir::Values{};
    });
    arm.variables = scope_.read(slots_);
    scope_.write(slots_, variables);
  }

  /// Later arms are built while the earlier conditions' regions are open, since they may use what those compute.
  void evaluateFrom(size_t index, ir::Value condition) {
    arms_[index].condition = condition;
    evaluateArm(index);
    if (++index == chain_.conditions) return evaluateArm(index);
    arms_[index].prelude = b_.region([&] {
      evaluateFrom(index, chain_.condition(index));
      return ir::Values{};
    });
  }

  void findResultTypes() {
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (std::ranges::all_of(arms_, [&](const Arm& arm) { return arm.variables[i].isCopyOf(before_[i]); })) continue;
      assigned_.push_back(i);
      results_.parts.push_back(before_[i].type());
    }
    Values values;
    for (const Arm& arm : arms_) values.push_back(arm.value);
    const bool hasValue = !std::ranges::all_of(values, &Value::isNothing);
    results_.parts.push_back(hasValue ? settled(requireCommonType(cx_, values), chain_.expected) : Value().type());
  }

  ir::Region finish(const Arm& arm) {
    return b_.extend(arm.body, [&](const ir::Values&) {
      Fields results;
      for (const size_t i : assigned_) results.values.push_back(arm.variables[i]);
      results.values.push_back(convert(cx_, arm.value, results_.parts.back()));
      return flatten(results);
    });
  }

  ir::Values emitIf(const Arm& arm, ir::Region otherwise) {
    return b_.emit(ir::If{arm.condition, finish(arm), std::move(otherwise)});
  }

  Context& cx_;
  ir::Builder& b_;
  Scope& scope_;
  const Chain& chain_;
  const std::vector<Scope::Slot> slots_;
  const Values before_;
  std::vector<Arm> arms_;
  std::vector<size_t> assigned_;     ///< Positions in `slots_`.
  Type results_{Type::Kind::Tuple};  ///< Of the assigned variables, and then of the value.
};

}  // namespace

Value branch(Context& cx, Scope& scope, const Chain& chain) { return ChainBuilder(cx, scope, chain).run(); }

Value branch(Context& cx, Scope& scope, ir::Value condition, const std::function<Value()>& then,
             const std::function<Value()>& otherwise) {
  return branch(cx, scope, {condition, [&](size_t arm) { return arm == 0 ? then() : otherwise(); }});
}

}  // namespace pipec::checker
