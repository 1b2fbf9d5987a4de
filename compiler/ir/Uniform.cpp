#include "compiler/ir/Uniform.h"

#include <unordered_map>
#include <unordered_set>

#include "compiler/limits/Budget.h"

namespace pipec::ir {
namespace {

/// A scalar that may have been computed inside maps, whose own values are those from `firstInside` on.
struct Item {
  Value value;
  Value firstInside{UINT32_MAX};
};

/// What the view yields, unless that depends on which way the program goes.
Item innermostItem(const Module& module, Item item) {
  while (item.value && !module.typeOf(item.value).isScalar()) {
    limits::spend(limits::cost::kWord);
    const Stmt* source = module.definitionOf(item.value);
    if (!source) return {};
    const size_t result = module.positionOf(item.value);
    const auto common = [&](Value a, Value b) {
      const Item first = innermostItem(module, {a, item.firstInside});
      const Item second = first.value ? innermostItem(module, {b, first.firstInside}) : first;
      return first.value == second.value ? second : Item{};
    };
    if (const auto* map = source->as<Map>()) {
      item = {map->body.results[result], std::min(item.firstInside, map->body.params[0])};
    } else if (const auto* flat = source->as<Flatten>(); flat && result >= 2) {
      item.value = flat->columns[result - 2];
    } else if (source->is<At>() || source->is<Slice>()) {
      item.value = source->operands[result];
    } else if (const auto* carry = source->as<Carry>()) {
      item = {carry->step.results[result], std::min(item.firstInside, carry->step.params[0])};
    } else if (const auto* branch = source->as<If>()) {
      return common(branch->then.results[result], branch->otherwise.results[result]);
    } else {
      const Values* choice = module.operandsOf(item.value, Op::Select);
      return choice ? common((*choice)[1], (*choice)[2]) : Item{};
    }
  }
  return item;
}

/// Repeats arithmetic outside the maps in which it stands.
class Mover {
 public:
  Mover(Builder& builder, Value firstInside) : b_(builder), m_(builder.module()), firstInside_(firstInside) {}

  bool canMove(Value value) {
    if (isOutside(value) || !seen_.insert(value).second) return true;
    limits::spend(limits::cost::kWord);
    const auto* compute = m_.definedBy<Compute>(value);
    return compute && llvm::all_of(compute->operands, [&](Value operand) { return canMove(operand); });
  }

  Value moved(Value value) {
    if (isOutside(value)) return value;
    if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
    Compute copy = *m_.definedBy<Compute>(value);
    for (Value& operand : copy.operands) operand = moved(operand);
    return copies_[value] = b_.emit(std::move(copy))[0];
  }

 private:
  bool isOutside(Value value) const { return value < firstInside_ || m_.constantOf(value); }

  Builder& b_;
  const Module& m_;
  Value firstInside_;
  std::unordered_set<Value> seen_;
  std::unordered_map<Value, Value> copies_;
};

}  // namespace

Value uniformItem(Builder& builder, Value view) {
  const auto [item, firstInside] = innermostItem(builder.module(), {view});
  Mover mover(builder, firstInside);
  return item && mover.canMove(item) ? mover.moved(item) : Value{};
}

}  // namespace pipec::ir
