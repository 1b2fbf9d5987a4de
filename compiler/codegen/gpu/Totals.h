// A pass's reductions and `Accumulate`s, from each thread's own share to the epilogue.
#pragma once

#include <deque>

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/Running.h"
#include "compiler/codegen/gpu/AtomicSlots.h"
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/gpu/Span.h"
#include "compiler/codegen/gpu/WarpSlots.h"

namespace pipec::codegen {

class Totals {
 public:
  /// Every thread must call. `sharedBytes` is the most that a block can have.
  Totals(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Tuning& tuning, int64_t sharedBytes);

  int64_t scratchWordsPerBlock() const { return words_ + warpSlots_.poolWords(); }
  /// Never with a scan, which has its own use for zeroed memory.
  int64_t zeroedWordsPerTile() const { return warpSlots_.poolWords() > 0 ? 1 : 0; }

  /// Takes in an item for the unordered reductions of a phase.
  void add(const Span::Item& item, int phase) const;
  /// Must follow each `Running::kRun` items, and the last. A pass with scans has no need.
  void flush() const { codegen::flush(own_); }
  /// Takes in a span for the ordered reductions. The whole warp must call, with the span after its previous one.
  /// Whether none of the warp's totals, in a pass that `ir::isDecisive`, is still the identity. Every lane must call.
  Value haveChanged() const;
  void addInOrder(Span& span) const;
  /// Takes in items for the `Accumulate`s. The whole warp must call.
  void accumulate(Span::Items items) const;
  /// Leaves the totals of a phase's scans for the epilogue. One thread of the grid must call.
  void keepScanned(size_t phase, const Values& totals) const;

  /// Every thread must call, at the end. The block that does so last combines all blocks' totals, in order of their
  /// numbers, and runs the epilogue.
  void finish(const plan::Kernel& kernel) const;

 private:
  void flushSlots() const;
  Values blockTotal(const Monoid& monoid, const Values& own) const;
  int64_t firstFieldOf(size_t phase) const;

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  ir::Block reductions_;
  RunningStates own_;
  std::deque<AtomicSlots> atomicSlots_;
  WarpSlots warpSlots_;
  int64_t words_;
  Pointer scratch_;
  Partials partials_;
};

}  // namespace pipec::codegen
