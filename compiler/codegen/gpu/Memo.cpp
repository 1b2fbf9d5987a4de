#include "compiler/codegen/gpu/Memo.h"

namespace pipec::codegen {

Memo::Memo(GpuEmitter& k, const ir::Module& module, const Schedule& schedule) : k_(k), phases_(schedule.held.size()) {
  if (schedule.specialised) return;
  for (const ir::Stmt* stmt : schedule.body.body) {
    const size_t number = schedule.phases.phaseOf.at(stmt);
    if (stmt->positional || number >= phases_.size()) continue;
    // With a guard at hand, the results that it was made from are often not needed. LLVM then drops their arrays.
    const auto isHeldFlag = [&](ir::Value v) {
      return module.scalarOf(v) == Scalar::Bool && llvm::is_contained(schedule.held[number], v);
    };
    if (stmt->regions.empty() && llvm::none_of(stmt->results, isHeldFlag)) continue;
    Phase& phase = phases_[number];
    for (const ir::Value result : stmt->results) {
      if (module.scalarOf(result) == Scalar::Bool) {
        phase.flags.emplace(result, Var(k.u32(0)));
      } else {
        phase.arrays.emplace(result, k.localArray(module.scalarOf(result), schedule.stripes));
      }
    }
  }
}

void Memo::keep(size_t phase, Value number, Span& stripe) const {
  const Evaluator& values = stripe.items()[0].values;
  for (const auto& [name, bits] : phases_[phase].flags) bits.set(bits.get() | (values[name].to(Scalar::U32) << number));
  for (const auto& [name, array] : phases_[phase].arrays) k_.store(array + number, values[name]);
}

void Memo::recall(size_t phase, Value number, Span& stripe) const {
  Evaluator& values = stripe.items()[0].values;
  for (const auto& [name, bits] : phases_[phase].flags) values.bind(name, ((bits.get() >> number) & 1) != 0);
  for (const auto& [name, array] : phases_[phase].arrays) values.bind(name, k_.load(array + number));
}

}  // namespace pipec::codegen
