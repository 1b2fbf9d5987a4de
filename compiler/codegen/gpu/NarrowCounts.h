// Counts for more slots than shared memory has words for. Several narrow counters share a word, and only what overflows
// them goes to the result in global memory before the end.
#pragma once

#include "compiler/codegen/Slots.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class NarrowCounts {
 public:
  /// Uses `words` words of the table if `wanted` holds and the slots fit. A warp's worth of words must exist in any
  /// case. Every thread must call, and a barrier must follow.
  NarrowCounts(GpuEmitter& k, const Slots& slots, Pointer table, int64_t words, Value wanted);

  Value inUse() const { return inUse_; }
  /// Only where in use.
  void add(Span::Items items) const;
  /// Adds the counters to the result. Every thread must call, after a barrier.
  void flush() const;

 private:
  Value shiftOf(Value slot) const { return (slot & ((k_.u32(1) << log2PerWord_) - 1)) * width_; }
  Value counterOf(Value word, Value slot) const { return (word >> shiftOf(slot)) & most_; }
  void carry(Value slot, Value before) const;
  void addToResult(Value slot, Value amount) const;

  GpuEmitter& k_;
  Slots slots_;
  Pointer table_;
  Value inUse_;
  Value log2PerWord_;
  Value width_;  ///< Of a counter, in bits.
  Value most_;   ///< A counter's greatest value.
};

}  // namespace pipec::codegen
