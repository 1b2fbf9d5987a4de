#include "compiler/plan/Context.h"

#include <utility>

#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::plan {

using rt::Arithmetic;

rt::Operand Context::fetch(ir::Value value) {
  fetchAll({value});
  return homes.wordOf(value);
}

void Context::fetchAll(ir::Values values) {
  ir::Values wanted;
  for (ir::ValueSet seen; !values.empty();) {
    const ir::Value value = values.pop_back_val();
    if (!seen.add(value) || homes.onHost(value)) continue;
    // Several lengths often follow from one total, and the host can work them all out.
    if (const ir::Stmt* stmt = module.definitionOf(value); stmt && hostCanCompute(module, *stmt)) {
      llvm::append_range(values, stmt->operands);
    } else {
      launcher.slotOf(value);
      wanted.push_back(value);
    }
  }
  if (wanted.empty()) return;
  launcher.launch();
  // The others come at no cost, and may spare a later wait.
  for (const ir::Value value : ir::join(wanted, integersAmong(module, std::exchange(homes.unread, {})))) {
    if (!homes[value].word) homes[value].word = out.read(homes[value].slot.value());
  }
}

rt::Operand Context::bound(ir::Value length) {
  const std::optional<rt::Operand> known = homes.boundOf(length);
  return known ? *known : fetch(length);
}

rt::Operand Context::room(ir::Value length) {
  const rt::Operand most = bound(length);
  if (homes.onHost(length) || module.boundsOf(length).most <= tuning::kLongestUncounted) return most;
  if (const std::optional<rt::Operand> known = homes[length].room) return *known;

  rt::Operand room = most;
  if (const std::optional<rt::Slot> slot = homes[length].slot) {
    launcher.launch();
    const rt::Register counted = out.compute(Arithmetic::Move, {most});
    out.when(out.mayWaitFor(most, tuning::kLongestUncounted),
             [&] { out.emit(rt::Compute{counted, Arithmetic::Min, {most, out.read(*slot, /*isOptional=*/true)}}); });
    room = counted;
  } else if (const std::optional<ir::Ceiling> ceiling = ir::ceilingOf(module, length);
             ceiling && (!ceiling->condition || homes.onHost(ceiling->condition)) && homes.boundOf(ceiling->left) &&
             homes.boundOf(ceiling->right)) {
    room = homes.apply(*ceiling, this->room(ceiling->left), this->room(ceiling->right));
  }
  return homes[length].room.emplace(room);
}

}  // namespace pipec::plan
