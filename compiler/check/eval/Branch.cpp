// The arms' common type and the variables that any of them assigns are known only after the last one, so each is first
// built as a region without results, and then extended to yield them.
#include "compiler/check/eval/Branch.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Variables.h"

namespace pipec::checker {
namespace {

class ChainBuilder {
 public:
  ChainBuilder(Context& cx, Scope& scope, const Chain& chain)
      : cx_(cx), b_(cx.builder), scope_(scope), chain_(chain), start_(scope.now()), arms_(chain.conditions + 1) {}

  Value run() {
    evaluateFrom(0, chain_.first);
    scope_.undoAssignments(start_);
    findResultTypes();

    ir::Region rest = finish(arms_.back());
    for (size_t i = chain_.conditions - 1; i > 0; --i) {
      rest = b_.extend(arms_[i].prelude, [&](const ir::Values&) { return emitIf(arms_[i], std::move(rest)); });
    }
    const ir::Values leaves = emitIf(arms_[0], std::move(rest));

    std::span<const ir::Value> unread = leaves;
    for (const auto [slot, type] : llvm::zip_first(assigned_, results_.parts)) {
      const auto own = std::exchange(unread, unread.subspan(leafCount(type))).first(leafCount(type));
      scope_.assign(
          slot, inMemory_.contains(slot) ? loadVariable(cx_, type, {own.begin(), own.end()}) : unflatten(type, own));
    }
    return unflatten(results_.parts.back(), unread);
  }

 private:
  struct Arm {
    ir::Region prelude;  ///< Computes the condition, unless that is the first.
    ir::Value condition;
    ir::Region body;
    Value value;
    std::map<Scope::Slot, Value> assigned;  ///< By the arm, or by the conditions that lead to it.
  };

  void evaluateArm(size_t index) {
    const Scope::Moment before = scope_.now();
    Arm& arm = arms_[index];
    arm.body = b_.region([&] {
      arm.value = chain_.arm(index);
      return ir::Values{};
    });
    arm.assigned = scope_.assignedSince(start_);
    scope_.undoAssignments(before);
  }

  /// Later arms are built while the earlier conditions' regions are open, since they may use what those compute.
  void evaluateFrom(size_t index, ir::Value condition) {
    arms_[index].condition = condition;
    evaluateArm(index);
    if (++index == chain_.conditions) return evaluateArm(index);
    const auto level = cx_.deeper();
    arms_[index].prelude = b_.region([&] {
      evaluateFrom(index, chain_.condition(index));
      return ir::Values{};
    });
  }

  void findResultTypes() {
    std::set<Scope::Slot> assigned;
    for (const Arm& arm : arms_) {
      for (const auto& [slot, value] : arm.assigned) assigned.insert(slot);
    }
    assigned_.assign(assigned.begin(), assigned.end());
    for (const Scope::Slot slot : assigned_) {
      results_.parts.push_back(scope_[slot].type());
      if (arrayDepth(results_.parts.back()) > 1 && staysInMemory(slot)) inMemory_.insert(slot);
    }
    Values values;
    for (const Arm& arm : arms_) values.push_back(arm.value);
    const bool hasValue = !std::ranges::all_of(values, &Value::isNothing);
    results_.parts.push_back(hasValue ? settled(requireCommonType(cx_, values), chain_.expected) : Value().type());
  }

  const Value& valueAfter(const Arm& arm, Scope::Slot slot) const {
    return arm.assigned.contains(slot) ? arm.assigned.at(slot) : scope_[slot];
  }

  /// Whether every arm leaves a variable's rows in buffers that are laid out alike. A choice of views would hide those.
  bool staysInMemory(Scope::Slot slot) const {
    std::set<std::vector<ir::Type>> layouts;
    for (const Arm& arm : arms_) {
      const std::optional<ir::Values> leaves = recordedLeaves(cx_, valueAfter(arm, slot));
      if (!leaves) return false;
      layouts.insert(cx_.module.typesOf(*leaves));
    }
    return layouts.size() == 1;
  }

  ir::Region finish(const Arm& arm) {
    return b_.extend(arm.body, [&](const ir::Values&) {
      ir::Values leaves;
      for (const Scope::Slot slot : assigned_) {
        const Value& value = valueAfter(arm, slot);
        leaves.append(inMemory_.contains(slot) ? recordedLeaves(cx_, value).value() : flatten(value));
      }
      return ir::join(std::move(leaves), flatten(convert(cx_, arm.value, results_.parts.back())));
    });
  }

  ir::Values emitIf(const Arm& arm, ir::Region otherwise) {
    const bool isScripts = cx_.place.stage.empty() && cx_.place.nesting == Nesting::TopLevel;
    ir::If node{arm.condition, finish(arm), std::move(otherwise)};
    node.isScripts = isScripts && (ir::effectsOf(node.then.body).passes || ir::effectsOf(node.otherwise.body).passes);
    return b_.emit(std::move(node));
  }

  Context& cx_;
  ir::Builder& b_;
  Scope& scope_;
  const Chain& chain_;
  const Scope::Moment start_;
  std::vector<Arm> arms_;
  std::vector<Scope::Slot> assigned_;
  std::set<Scope::Slot> inMemory_;
  Type results_{Type::Kind::Tuple};  ///< Of the assigned variables, and then of the value.
};

}  // namespace

Value branch(Context& cx, Scope& scope, const Chain& chain) { return ChainBuilder(cx, scope, chain).run(); }

Value branch(Context& cx, Scope& scope, ir::Value condition, const std::function<Value()>& then,
             const std::function<Value()>& otherwise) {
  return branch(cx, scope, {condition, [&](size_t arm) { return arm == 0 ? then() : otherwise(); }});
}

}  // namespace pipec::checker
