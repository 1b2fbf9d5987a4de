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

  /// The bytes that a lane holds if `runAtOnce` gives it so many positions. Nothing if that is too much code.
  static std::optional<int64_t> bytesAtOnce(const ir::Module& module, const ir::Stmt& shared, int64_t depth,
                                            const Tuning& tuning);
  /// The row's values that the constructor and `isInside` need.
  static ir::Values inputsOfIsInside(const ir::Module& module, const ir::Stmt& shared);

  /// Whether the streams and stores of the part all lie inside dense buffers.
  Value isInside() const { return inside_ & dense_; }

  Values run(const Tuning& tuning) const;
  /// For a part that is inside, and has the positions from 0 to `width - 1`. It is straight code, so the passes of a
  /// row share the items, and what they compute from them, in registers.
  Values runAtOnce(int64_t width, int64_t lanes) const;

 private:
  /// A lane's positions in a round come in runs that are `step` apart. There is one for each flag, which says whether
  /// it exists. A run of several is whole, and one aligned load.
  struct Round {
    Value first, step;
    Values active;
    int run = 1;
  };

  /// What is known about the streams and the flat stores. All but the first mean that they stay inside their buffers.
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
