// One thread's part in the scans of a span.
#pragma once

#include "compiler/codegen/gpu/Totals.h"

namespace pipec::codegen {

/// Within a tile, counts are `u32`s. States are joined as `productOf` joins those of a phase's scans.
class SpanScan {
 public:
  SpanScan(GpuEmitter& k, const Evaluator& scope, const Schedule& schedule, Span& span)
      : k_(k), scope_(scope), schedule_(schedule), span_(span) {}

  /// Scans the next phase across the warp, which must all call. Takes the warp's total before these rows, and gives
  /// that after them.
  Values scan(Values total);
  /// Completes that scan with the total of all positions before the warp's span.
  void setPrefix(const Values& beforeSpan);

  /// Runs the statements of the phase after the latest scan.
  void compute();
  /// The same, and does that phase's reductions and stores. With `staged`, the span must be whole.
  void commit(const Totals& totals, bool staged);

 private:
  struct Phase {
    ir::Block scans;
    std::vector<States> beforeRun;  ///< By row, from the start of the span.
    States ofSpan, beforeSpan;
  };

  void computeEach(const std::function<void(const Span::Item&)>& then);
  void packFlags(const ir::Values& values);
  Values itemsOf(const Span::Item& item, const ir::Block& scans, const Monoid& monoid) const;
  void resume(const Phase& phase, int row);
  const ir::Stmt* countBehind(const ir::Store& store) const;
  void pack(const ir::Store& store, const Column& column, const ir::Stmt* count);
  Pointer staging();

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  Span& span_;
  std::vector<Phase> phases_;
  /// Of each count, by item: how many earlier positions of the span it has counted.
  std::map<const ir::Stmt*, Values> ranks_;
  Pointer staging_;
};

}  // namespace pipec::codegen
