// An `Accumulate` by atomic instructions: into a table in shared memory while the slots fit, else into the result.
#pragma once

#include "compiler/codegen/Slots.h"
#include "compiler/codegen/gpu/NarrowCounts.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class AtomicSlots {
 public:
  /// Every thread must call, and a barrier must follow. The table takes at most `maxBytes`, and the block has at most
  /// `positions` positions.
  AtomicSlots(GpuEmitter& k, const Evaluator& scope, const ir::Stmt& stmt, int64_t maxBytes, Value positions);

  void add(Span::Items items) const;
  /// Adds the table to the result. Every thread must call, after a barrier.
  void flush() const;

 private:
  void addToTable(Pointer cell, Value item) const;

  GpuEmitter& k_;
  Slots slots_;
  ir::Op op_;
  /// Counts are kept in 32 bits, for which shared memory has faster instructions.
  bool counts_;
  Pointer table_;
  Value spare_;  ///< A cell past the slots for items that have none, which costs less than a branch.
  Value usesTable_;
  /// Spare room holds up to 32 copies of each slot, side by side, so that the lanes of a warp use different banks.
  Value copies_;
  std::optional<NarrowCounts> narrow_;
};

}  // namespace pipec::codegen
