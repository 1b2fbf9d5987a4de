// One thread's part in the scans of a span.
#pragma once

#include "compiler/codegen/gpu/Flags.h"
#include "compiler/codegen/gpu/Packer.h"
#include "compiler/codegen/gpu/SumScan.h"
#include "compiler/codegen/gpu/Totals.h"

namespace pipec::codegen {

/// Within a tile, counts are `u32`s. States are joined as `productOf` joins those of a phase's scans.
class SpanScan {
 public:
  /// With `staging`, the warp's own `Schedule::stagedBytes` for each position, the span must be whole.
  SpanScan(GpuEmitter& k, const Evaluator& scope, const Schedule& schedule, Span& span, Pointer staging = {})
      : k_(k), scope_(scope), schedule_(schedule), span_(span), flags_(k, span), staging_(staging) {}

  /// Scans the next phase across the warp, which must all call. Takes the warp's total before these stripes, and gives
  /// that after them.
  Values scan(const Values& total);
  /// Completes that scan with what the rest of the grid has found.
  void setPlace(const SpanPlace& place);

  /// Runs the statements of the phase after the latest scan.
  void compute();
  /// The same, and does that phase's reductions and stores.
  void commit(const Totals& totals);

 private:
  struct Phase {
    ir::Block scans;
    std::vector<States> beforeRun;  ///< By stripe, from the start of the span.
    States ofSpan, beforeSpan;
    std::map<const ir::Stmt*, SumScan> sums;
  };

  void scanCount(Phase& phase, const ir::Stmt& count, Value total);
  void scanOthers(Phase& phase, const ir::Block& scans, Values total);
  void computeStripe(int stripe, const std::function<void(const Span::Item&)>& then);
  Values itemsOf(const Span::Item& item, const ir::Block& scans, const Monoid& monoid) const;
  void resume(const Phase& phase, int stripe);
  /// Stages the group's items for each stripe, after `prepare`, and writes them.
  void pack(const Schedule::Packed& group, const std::function<void(int stripe)>& prepare);

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  Span& span_;
  Flags flags_;
  Pointer staging_;
  std::vector<Phase> phases_;
};

}  // namespace pipec::codegen
