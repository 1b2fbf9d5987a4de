#include "compiler/plan/Context.h"

#include "compiler/ir/Tuning.h"

namespace pipec::plan {

using rt::Arithmetic;

rt::Operand Context::fetch(ir::Value value) {
  if (homes.onHost(value) || homes[value].word) return homes.wordOf(value);
  // Several lengths often follow from one total, and the host can work them all out after a single wait.
  if (const ir::Stmt* stmt = module.definitionOf(value); stmt && hostCanCompute(module, *stmt)) {
    for (const ir::Value operand : stmt->operands) fetch(operand);
    return homes.wordOf(value);
  }
  const rt::Slot slot = launcher.slotOf(value);
  launcher.launch();
  return homes[value].word.emplace(out.read(slot));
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
