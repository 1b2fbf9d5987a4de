// A span's part in a running total of floats, which must not fall for an item that is not negative, nor change for a
// zero.
//
// Within a span, items are added by Sklansky's tree, from the inside out. Each half goes on from exactly the total that
// the half before it ends on, so rounding leaves no seam. Spans and tiles add in wider arithmetic, and may end a little
// off the total that the next one starts from. There, results that come out near the end are moved onto it.
#pragma once

#include "compiler/codegen/Running.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

/// The states around a warp's span.
struct SpanPlace {
  Values beforeTile, throughTile;
  Values ofTile, beforeInTile;  ///< Counts among these two are `u32`s.
};

/// The whole warp must make each call, in this order.
class SumScan {
 public:
  /// Without `keepsTotals` it only reduces, and cannot `resume`.
  SumScan(GpuEmitter& k, const Evaluator& scope, const ir::Stmt& scan, Span& span, bool keepsTotals);

  /// Takes the warp's total before these stripes, and gives that after them.
  Values scan(const Values& before);
  /// Binds the running states of all the items.
  void resume(const SpanPlace& place, bool bindsBefore) const;

 private:
  /// The total of some neighbouring positions since their last head.
  struct Part {
    Value hasHead, total;
  };

  Part joined(const Part& left, const Part& right) const;
  Values stateOf(const Part& part) const;
  std::vector<Part> scanRun(int stripe) const;
  Part scanStripe(int stripe, const std::vector<Part>& earlierStripes);
  Values totalsBetween(Value start, Value excess, Value end) const;
  Value totalOf(const Values& state) const { return narrow_.from(state).back(); }

  GpuEmitter& k_;
  const ir::Stmt& scan_;
  const ir::Combine& combine_;
  Span& span_;
  Narrow narrow_;
  Monoid wide_;
  bool keepsTotals_, restarts_;
  Value nothing_;
  Values totals_;    ///< For each item, from the first of these stripes.
  Value openItems_;  ///< How many of the thread's items have no head before them, or at them.
  Part whole_;
  Values before_, after_;
};

}  // namespace pipec::codegen
