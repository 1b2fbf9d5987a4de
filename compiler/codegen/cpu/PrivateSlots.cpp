#include "compiler/codegen/cpu/PrivateSlots.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

/// For all of a kernel's tables together, which are on the stack.
constexpr int64_t kMaxPrivateSlots = 1 << 16;

void addAtomically(const Slots& slots, Value index, Value item) {
  const ir::Op op = ir::simpleOperator(slots.scope.module(), slots.node).value_or(ir::Op::Add);
  slots.scope.emitter().atomic(op, slots.result.fields[0] + index, item);
}

void addTo(const FieldArrays& table, const Slots& slots, Value index, const Values& items) {
  table.set(index, slots.combine(table.get(index), items));
}

}  // namespace

int64_t slotsToClear(const ir::Module& module, const ir::Region& body) {
  int64_t most = 0;
  for (const ir::Stmt* stmt : accumulatesOf(module, body, true)) {
    const auto slots = static_cast<int64_t>(module.constantOf(stmt->as<ir::Accumulate>()->slots).value_or(0));
    if (slots <= kMaxPrivateSlots) most = std::max(most, slots);
  }
  return most;
}

PrivateSlots::PrivateSlots(const Evaluator& scope, const ir::Region& body, Value positions)
    : k_(scope.emitter()), pool_(scope, body) {
  const ir::Block accumulates = accumulatesOf(scope.module(), body, true);
  for (const ir::Stmt* stmt : accumulates) {
    const Slots slots(scope, *stmt);
    const int64_t capacity =
        std::min(kMaxPrivateSlots / std::ssize(accumulates), slots.constantCount.value_or(INT64_MAX));
    atomics_.push_back(
        {slots, k_.localTable(scope[slots.node.identity], capacity), slots.count <= min(positions, capacity)});
  }
}

PrivateSlots::PrivateSlots(const Evaluator& scope, const ir::Region& body) : k_(scope.emitter()), pool_(scope, body) {
  for (const ir::Stmt* stmt : accumulatesOf(scope.module(), body, true)) {
    const Slots slots(scope, *stmt);
    atomics_.push_back({slots, slots.result, k_.boolean(true)});
  }
}

void PrivateSlots::begin(std::function<Pointer(Value)> poolOf) {
  poolOf_ = std::move(poolOf);
  const auto clear = [&](const FieldArrays& table, const Slots& slots) {
    k_.loop(k_.i64(0), slots.count, 1, [&](Value slot) { table.set(slot, slots.scope[slots.node.identity]); });
  };
  for (const Atomic& atomic : atomics_) k_.when(atomic.isPrivate, [&] { clear(atomic.table, atomic.slots); });
  for (const Slots& slots : pool_.members()) clear(pool_.tableOf(slots, poolOf_(k_.block())), slots);
}

void PrivateSlots::add(const Evaluator& item, const ir::Accumulate& node) const {
  const Value index = item[node.index];
  const Values items = item[node.items];
  for (const Atomic& atomic : atomics_) {
    if (&atomic.slots.node != &node) continue;
    k_.when(atomic.slots.takes(item), [&] {
      k_.branch(
          atomic.isPrivate, [&] { addTo(atomic.table, atomic.slots, index, items); },
          [&] { addAtomically(atomic.slots, index, items[0]); });
    });
  }
  for (const Slots& slots : pool_.members()) {
    if (&slots.node == &node)
      k_.when(slots.takes(item), [&] { addTo(pool_.tableOf(slots, poolOf_(k_.block())), slots, index, items); });
  }
}

void PrivateSlots::end() const {
  for (const Atomic& atomic : atomics_) {
    const Slots& slots = atomic.slots;
    k_.loop(k_.i64(0), select(atomic.isPrivate, slots.count, 0), 1, [&](Value slot) {
      const Value total = atomic.table.get(slot)[0];
      k_.when(toWord(total) != toWord(slots.scope[slots.node.identity[0]]), [&] { addAtomically(slots, slot, total); });
    });
  }
}

void PrivateSlots::combinePools() const {
  for (const Slots& slots : pool_.members()) {
    k_.loop(k_.i64(0), k_.blocks(), 1, [&](Value block) {
      const FieldArrays table = pool_.tableOf(slots, poolOf_(block));
      k_.loop(k_.i64(0), slots.count, 1, [&](Value slot) { addTo(slots.result, slots, slot, table.get(slot)); });
    });
  }
}

}  // namespace pipec::codegen
