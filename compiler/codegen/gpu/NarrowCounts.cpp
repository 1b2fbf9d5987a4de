#include "compiler/codegen/gpu/NarrowCounts.h"

namespace pipec::codegen {

NarrowCounts::NarrowCounts(GpuEmitter& k, const Slots& slots, Pointer table, int64_t words, Value wanted)
    : k_(k), slots_(slots), table_(table), inUse_(wanted & (slots.count <= words * Tuning::kMostCountersPerWord)) {
  log2PerWord_ = k.u32(1);
  for (int64_t perWord = 2; perWord < Tuning::kMostCountersPerWord; perWord *= 2)
    log2PerWord_ = log2PerWord_ + (slots.count > words * perWord).to(Scalar::U32);
  width_ = k.u32(32) >> log2PerWord_;
  most_ = (k.u32(1) << width_) - 1;
  k.when(inUse_,
         [&] { k.loop(k.thread(), k.u32(words), k.threads(), [&](Value word) { k.store(table_ + word, k.u32(0)); }); });
}

void NarrowCounts::add(Span::Items items) const {
  for (const Span::Item& item : items) {
    const Value isTaken = item.active & slots_.takes(item.values);
    const Value slot = item.values[slots_.node.index].to(Scalar::U32);
    const Pointer word = table_ + select(isTaken, slot >> log2PerWord_, k_.lane());
    const Value before = k_.atomic(ir::Op::Add, word, isTaken.to(Scalar::U32) << shiftOf(slot));
    k_.when(isTaken & (counterOf(before, slot) == most_), [&] { carry(slot, before); });
  }
}

/// A full counter wraps around and raises the next one in its word, which may be full too. The result makes up for
/// both, so that it and the counter always add up to the true count.
void NarrowCounts::carry(Value slot, Value before) const {
  const Var full(slot);
  k_.repeat([&] {
    addToResult(full.get(), most_.to(Scalar::I64) + 1);
    const Value next = full.get() + 1;
    const Value isRaised = shiftOf(next) != 0;
    k_.when(isRaised, [&] { addToResult(next, k_.i64(-1)); });
    full.set(next);
    return isRaised & (counterOf(before, next) == most_);
  });
}

void NarrowCounts::addToResult(Value slot, Value amount) const {
  const Pointer result = slots_.result.fields[0];
  // The last word may have counters that belong to no slot.
  k_.when(slot.to(Scalar::I64) < slots_.count, [&] { k_.atomic(ir::Op::Add, result + slot, amount.to(result.item)); });
}

void NarrowCounts::flush() const {
  k_.when(inUse_, [&] {
    k_.loop(k_.thread(), slots_.count.to(Scalar::U32), k_.threads(), [&](Value slot) {
      const Value count = counterOf(k_.load(table_ + (slot >> log2PerWord_)), slot);
      k_.when(count != 0, [&] { addToResult(slot, count); });
    });
  });
}

}  // namespace pipec::codegen
