// A pass's reductions, from each thread's own accumulators to the epilogue.
#pragma once

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class Totals {
 public:
  Totals(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule);

  int64_t scratchWordsPerBlock() const { return words_; }

  /// Takes in an item for the unordered reductions of a phase.
  void add(const Span::Item& item, int phase) const;
  /// Takes in a span for the ordered reductions. The whole warp must call, with the span after its previous one.
  void addInOrder(Span& span) const;
  /// Leaves the totals of a phase's scans for the epilogue. One thread of the grid must call.
  void keepScanned(size_t phase, const Values& totals) const;

  /// Every thread must call, at the end. The block that does so last combines all blocks' totals, in order of their
  /// numbers, and runs the epilogue.
  void finish(const plan::Kernel& kernel) const;

 private:
  Values blockTotal(const Monoid& monoid, const Values& own) const;
  int64_t firstFieldOf(size_t phase) const;

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  ir::Block reductions_;
  std::map<const ir::Stmt*, Vars> own_;
  int64_t words_;
  Partials partials_;
};

}  // namespace pipec::codegen
