// A shared pass, run by teams of neighbouring lanes. Each team of a warp has a row of its own.
//
// A team works in rounds, in each of which a lane has several positions, whose loads are in flight together. If their
// order is free, lanes take positions in turn and keep their own totals. If not, each takes a run, and the team
// combines its runs after every round. Which lane has which position never depends on alignment.
#pragma once

#include "compiler/codegen/RowShare.h"
#include "compiler/codegen/Streams.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// The whole warp must make each call, with one `team`, a `u32` power of two. Every lane gets its team's totals, joined
/// as `productOf` joins them.
class TeamPass {
 public:
  TeamPass(GpuEmitter& k, const Evaluator& row, const ir::Stmt& shared, RowShare::Part part, Value team);

  Values run(const Tuning& tuning) const;

 private:
  /// A lane's positions in a round come in runs that are `step` apart. There is one for each flag, which says whether
  /// it exists. A run of several is whole, and one aligned load.
  struct Round {
    Value first, step;
    Values active;
    int run = 1;
  };

  /// What is known about the streams. All but the first mean that they stay inside their buffers.
  enum class Buffers : uint8_t { Unknown, Inside, MostlyDense, Dense };

  int vectorItems() const;
  void runWhole(int64_t depth, int64_t affordable, const Var& at, const Tuning& tuning) const;
  void wholeRounds(int64_t depth, int run, const Var& at) const;
  void guardedRounds(int64_t depth, const Var& at, Value end, Buffers buffers) const;
  Values load(const Round& round, bool dense) const;
  Values compute(const Round& round, Buffers buffers) const;
  Values reduce(const Values& own) const;

  GpuEmitter& k_;
  const Evaluator& row_;
  const ir::Pass& pass_;
  ir::Block combines_;
  Monoid monoid_;
  Interior interior_;
  RowShare::Part part_;
  Value team_, member_;
  Vars total_;
  Value inside_, dense_;
};

}  // namespace pipec::codegen
