#include "compiler/codegen/cpu/PrivateSlots.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/cpu/Vectors.h"
#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

/// The most slots that each of a block's tables has room for.
int64_t roomFor(const ir::Block& atomics) {
  const int64_t slotBytes = std::ssize(atomics) * static_cast<int64_t>(sizeof(Word));
  return std::min(Tuning::kMostPrivateSlots, Tuning::kMostPrivateBytes / slotBytes);
}

void addAtomically(const Slots& slots, Value index, Value item) {
  const ir::Op op = ir::simpleOperator(slots.scope.module(), slots.node).value_or(ir::Op::Add);
  slots.scope.emitter().atomic(op, slots.result.fields[0] + index, item);
}

void addTo(const FieldArrays& table, const Slots& slots, Value index, const Values& items) {
  table.set(index, slots.combine(table.get(index), items));
}

}  // namespace

std::optional<plan::LaunchShape::Tables> privateTablesOf(const ir::Module& module, const ir::Stmt& pass) {
  const ir::Region& body = *pass.regions[0];
  const ir::Block atomics = accumulatesOf(module, body, true);
  for (const auto [yielded, result] : llvm::zip_equal(body.results, pass.results)) {
    if (llvm::is_contained(atomics, module.definitionOf(yielded)))
      return plan::LaunchShape::Tables{result, roomFor(atomics), Tuning::kPositionsPerSlot};
  }
  return std::nullopt;
}

PrivateSlots::PrivateSlots(const Evaluator& scope, const ir::Region& body, Value positions)
    : k_(scope.emitter()), pool_(scope, body) {
  const ir::Block accumulates = accumulatesOf(scope.module(), body, true);
  const Value isAlone = k_.blocks() == 1;
  for (const ir::Stmt* stmt : accumulates) {
    const Slots slots(scope, *stmt);
    const int64_t capacity = std::min(roomFor(accumulates), slots.constantCount.value_or(INT64_MAX));
    const Value hasTable = !isAlone & (slots.count <= min(positions, capacity));
    const Pointer result = slots.result.fields[0];
    const Pointer table = select(hasTable, sizedArray(result.item, select(hasTable, slots.count, 0)), result);
    atomics_.push_back({slots, {{table}}, hasTable, hasTable | isAlone});
  }
}

PrivateSlots::PrivateSlots(const Evaluator& scope, const ir::Region& body) : k_(scope.emitter()), pool_(scope, body) {
  for (const ir::Stmt* stmt : accumulatesOf(scope.module(), body, true)) {
    const Slots slots(scope, *stmt);
    atomics_.push_back({slots, slots.result, k_.boolean(false), k_.boolean(true)});
  }
}

const PrivateSlots::Atomic* PrivateSlots::atomicOf(const ir::Accumulate& node) const {
  const auto found = std::ranges::find(atomics_, &node, [](const Atomic& atomic) { return &atomic.slots.node; });
  return found == atomics_.end() ? nullptr : &*found;
}

void PrivateSlots::begin(std::function<Pointer(Value)> poolOf) {
  poolOf_ = std::move(poolOf);
  const auto clear = [&](const FieldArrays& table, const Slots& slots) {
    k_.loop(k_.i64(0), slots.count, 1, [&](Value slot) { table.set(slot, slots.scope[slots.node.identity]); });
  };
  for (const Atomic& atomic : atomics_) k_.when(atomic.hasTable, [&] { clear(atomic.table, atomic.slots); });
  for (const Slots& slots : pool_.members()) clear(pool_.tableOf(slots, poolOf_(k_.block())), slots);
}

void PrivateSlots::add(const Evaluator& item, const ir::Accumulate& node) const {
  const Value index = item[node.index];
  const Values items = item[node.items];
  if (const Atomic* atomic = atomicOf(node)) {
    k_.when(atomic->slots.takes(item), [&] {
      k_.branch(
          atomic->isPrivate, [&] { addTo(atomic->table, atomic->slots, index, items); },
          [&] { addAtomically(atomic->slots, index, items[0]); });
    });
  }
  for (const Slots& slots : pool_.members()) {
    if (&slots.node == &node)
      k_.when(slots.takes(item), [&] { addTo(pool_.tableOf(slots, poolOf_(k_.block())), slots, index, items); });
  }
}

void PrivateSlots::add(const ir::Block& accumulates, Value count, const std::function<Evaluator(Value)>& itemAt) const {
  for (const ir::Block& set : bySlot(accumulates)) {
    const auto forEachItem = [&](const std::function<void(const Evaluator&)>& visit) {
      plainLoop(count, [&](Value position) { visit(itemAt(position)); });
    };
    const auto oneByOne = [&] {
      forEachItem([&](const Evaluator& item) {
        for (const ir::Stmt* stmt : set) add(item, *stmt->as<ir::Accumulate>());
      });
    };
    std::vector<const Atomic*> atomics;
    for (const ir::Stmt* stmt : set) atomics.push_back(atomicOf(*stmt->as<ir::Accumulate>()));
    if (llvm::is_contained(atomics, nullptr)) {
      oneByOne();
      continue;
    }
    // Tables of one length need one test of an index between them.
    Value areAlike = k_.boolean(true);
    for (const Atomic* atomic : atomics)
      areAlike = areAlike & atomic->isPrivate & (atomic->slots.count == atomics[0]->slots.count);
    const auto addToAll = [&](const Evaluator& item) {
      k_.when(atomics[0]->slots.takes(item), [&] {
        for (const Atomic* atomic : atomics)
          addTo(atomic->table, atomic->slots, item[atomic->slots.node.index], item[atomic->slots.node.items]);
      });
    };
    k_.branch(areAlike, [&] { forEachItem(addToAll); }, oneByOne);
  }
}

void PrivateSlots::end() const {
  for (const Atomic& atomic : atomics_) {
    const Slots& slots = atomic.slots;
    k_.loop(k_.i64(0), select(atomic.hasTable, slots.count, 0), 1, [&](Value slot) {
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
