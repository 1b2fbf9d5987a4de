#include "compiler/check/eval/LoopState.h"

#include <algorithm>

#include "compiler/check/eval/Stored.h"

namespace pipec::checker {
namespace {

/// The value, with each array that is in no other replaced by what `change` makes of it and its like in `other`.
Value eachArray(const Value& value, const Value& other,
                const std::function<Value(const Array&, const Array&)>& change) {
  if (const auto* array = value.as<Array>()) return change(*array, other.get<Array>());
  if (!value.as<Fields>()) return value;
  Fields fields = value.get<Fields>();
  for (auto [field, like] : llvm::zip_equal(fields.values, other.get<Fields>().values))
    field = eachArray(field, like, change);
  return fields;
}

/// Whether two lengths are one value, or a check in the code compares them, whichever way its branches go.
bool areEqual(const ir::Module& module, const ir::Block& code, ir::Value length, ir::Value other) {
  limits::spend(limits::cost::kStep);
  if (length == other) return true;
  const auto equal = [&](ir::Value arm) { return areEqual(module, code, arm, other); };
  if (const ir::Values* choice = module.operandsOf(length, ir::Op::Select);
      choice && equal((*choice)[1]) && equal((*choice)[2]))
    return true;
  if (const auto* branch = module.definedBy<ir::If>(length)) {
    const size_t i = module.positionOf(length);
    if (equal(branch->then.results[i]) && equal(branch->otherwise.results[i])) return true;
  }
  bool isChecked = false;
  ir::walk(code, [&](const ir::Stmt& stmt) {
    const ir::Values* sides = stmt.is<ir::Check>() ? module.operandsOf(stmt.operands[0], ir::Op::Eq) : nullptr;
    isChecked |= sides && std::ranges::is_permutation(*sides, ir::Values{length, other});
  });
  return isChecked;
}

}  // namespace

LoopState::LoopState(Context& cx, Scope& scope, const std::vector<std::string>& assigned,
                     std::vector<Scope::Slot> hidden)
    : cx_(cx), scope_(scope), slots_(std::move(hidden)), nesting_(cx.place.nesting) {
  for (const std::string& name : assigned) {
    const Binding* binding = scope.find(name);
    if (binding && binding->kind == Binding::Kind::Variable) slots_.push_back(scope.slotOf(*binding));
  }
  initial_ = scope.read(slots_);
  type_ = Value(Fields{initial_}).type();
}

ir::Values LoopState::save() { return store(cx_, Fields{scope_.read(slots_)}); }

void LoopState::restore(std::span<const ir::Value> leaves) {
  Value state = load(cx_, type_, leaves);
  if (nesting_ != Nesting::TopLevel) {
    state = eachArray(state, Fields{initial_}, [](Array array, const Array& initial) {
      array.length = initial.length;
      return array;
    });
  }
  scope_.write(slots_, state.get<Fields>().values);
}

void LoopState::requireSameLengths(const ir::Region& body) const {
  if (nesting_ == Nesting::TopLevel) return;
  for (const auto [slot, initial] : llvm::zip_equal(slots_, initial_)) {
    eachArray(scope_[slot], initial, [&](const Array& after, const Array& before) {
      if (!areEqual(cx_.module, body.body, after.length, before.length))
        cx_.fail(kChangingLength, scope_.bindings()[slot].name);
      return Value();
    });
  }
}

void LoopState::finish(std::span<const ir::Value> leaves) {
  restore(leaves);
  if (nesting_ != Nesting::InCallback || !holdsArrays()) return;
  // Other threads cannot read what the loop has left in this one's memory. A copy is a stage, which can be lifted.
  restore(store(cx_, Fields{scope_.read(slots_)}, /*pinned=*/true));
}

}  // namespace pipec::checker
