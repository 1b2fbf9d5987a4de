// Writes a plan's instructions.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <utility>
#include <vector>

#include "runtime/plan/Plan.h"

namespace pipec::plan {

class Assembler {
 public:
  rt::Plan plan;

  rt::Register newRegister() { return {plan.registers++}; }
  rt::Buffer newBuffer() { return {plan.buffers++}; }
  rt::Slot newSlot() { return {plan.slots++}; }

  void emit(rt::Instruction instruction) { plan[current_].push_back(std::move(instruction)); }

  /// A new body, of the instructions that `write` emits.
  rt::Body body(llvm::function_ref<void()> write) {
    const rt::Body outer = std::exchange(current_, plan.add());
    write();
    return std::exchange(current_, outer);
  }
  /// Gives the first arm.
  rt::Body when(rt::Operand condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise = [] {}) {
    const rt::If branch{condition, body(then), body(otherwise)};
    emit(branch);
    return branch.then;
  }
  /// `round` gives the operand that says whether there is another.
  rt::Body repeat(llvm::function_ref<rt::Operand()> round) {
    rt::Loop loop{};
    loop.body = body([&] { loop.again = round(); });
    emit(loop);
    return loop.body;
  }

  rt::Register compute(rt::Arithmetic op, std::vector<rt::Operand> operands) {
    const rt::Register result = newRegister();
    emit(rt::Compute{result, op, std::move(operands)});
    return result;
  }
  void move(rt::Register to, rt::Operand from) { emit(rt::Compute{to, rt::Arithmetic::Move, {from}}); }
  rt::Register negation(rt::Operand condition) { return compute(rt::Arithmetic::Eq, {condition, 0}); }

  /// How many groups of `size` hold `count` things, but at least one.
  rt::Register groups(rt::Operand count, rt::Operand size) {
    const rt::Register last = compute(rt::Arithmetic::Sub, {compute(rt::Arithmetic::Max, {count, 1}), 1});
    return compute(rt::Arithmetic::Add, {compute(rt::Arithmetic::Div, {last, size}), 1});
  }

  rt::Register read(rt::Slot slot, bool isOptional = false) {
    const rt::Register result = newRegister();
    emit(rt::Read{result, slot, isOptional});
    return result;
  }
  /// Whether the run may wait to save memory, and so many items are worth a wait.
  rt::Register mayWaitFor(rt::Operand items, int64_t few) {
    const rt::Register patience = newRegister();
    emit(rt::Patience{patience});
    return compute(rt::Arithmetic::And, {patience, compute(rt::Arithmetic::Lt, {few, items})});
  }

 private:
  rt::Body current_ = rt::Plan::kMain;
};

/// An operand as one of the wider variants that can hold it.
template <class Variant>
Variant widen(rt::Operand operand) {
  return std::visit([](auto alternative) { return Variant(alternative); }, operand);
}

}  // namespace pipec::plan
