// A warp's part of one round of a scan.
//
// Lanes meet in Sklansky's tree. A total of floats is added to every item at every level, from the inside out, so that
// each stretch goes on from exactly the result that the one before it ends on, and rounding cannot make the total fall.
#pragma once

#include <span>

#include "compiler/codegen/Running.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// One of a thread's positions, with the values of the pass's body there.
struct RoundItem {
  Evaluator values;
  Value active;
};

class RoundScan {
 public:
  /// The whole warp must call. A team has `lanes` of it, a `u32`, and `items` are in runs of that length.
  RoundScan(GpuEmitter& k, Value lanes, const Evaluator& row, const ir::Stmt& combine, std::span<RoundItem> items,
            int run);

  Values total() const { return narrow_.widen(total_); }
  /// Binds the running states of all the items.
  void resume(const Values& outer, const Values& inner) const;

 private:
  void joinStretches() const;
  void scanLanes(GpuEmitter& k, Value lanes);

  const ir::Stmt& combine_;
  std::span<RoundItem> items_;
  int run_;
  Narrow narrow_;
  Monoid monoid_, wide_;
  std::vector<Values> inRun_;  ///< For each item, from the start of its run, or for floats of its stretch.
  /// For each run, from the start of the part: the states before it, after each item of a total of floats, and after
  /// it.
  std::vector<std::vector<Vars>> marks_;
  Values total_;
};

}  // namespace pipec::codegen
