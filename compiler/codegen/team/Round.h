// One thread's positions in a round of a shared pass, and its loads and stores of streams there. Which thread has which
// position depends on the row's length, but never on alignment.
#pragma once

#include "compiler/codegen/team/Team.h"
#include "compiler/codegen/team/TeamSchedule.h"

namespace pipec::codegen {

/// Goes from round to round of a row.
class Round {
 public:
  /// The first round. A row that is not `active` has no items.
  Round(GpuEmitter& k, const Team& team, const RoundShape& shape, Value length, Value active);

  /// Whether the row of no team in the warp has another round.
  Value isLast() const { return !team_.inAny(left_.get() + ownStart() > roundItems()); }
  void advance() const;

  const RoundShape& shape() const { return shape_; }
  /// How many items the thread has, as a `u32`. They are its first.
  Value count() const { return count_.get(); }
  Value first() const { return first_.get(); }
  /// From the thread's first position, as `u32`s.
  Value offsetOf(Value item) const;
  Value offsetOfStripe(int stripe) const;
  Values offsetsInStripe(int stripe) const;
  /// No offset of an item is as great as this `u32`.
  Value reach() const;
  /// Whether lanes take single positions in turn, in place of runs.
  Value takesTurns() const { return takesTurns_; }
  Value isWholeWarp() const { return team_.lanes() == kWarpSize; }
  /// From one position of a run to the next.
  Value itemStep() const { return select(takesTurns_, team_.lanes(), 1); }

 private:
  Value roundItems() const { return (part_ * team_.parts()).to(Scalar::I64); }
  Value laneStart() const { return select(takesTurns_, team_.lane(), team_.lane() * shape_.run); }
  Value ownStart() const { return ((part_ * team_.part()) + laneStart()).to(Scalar::I64); }
  Value countNow() const;

  GpuEmitter& k_;
  const Team& team_;
  RoundShape shape_;
  Value takesTurns_;
  Value stripe_, part_;  ///< How many positions those have, as `u32`s.
  Var first_;
  Var left_;  ///< How many positions the row has from the first on.
  Var count_;
};

/// A stream's items in one round.
class Strand {
 public:
  Strand(GpuEmitter& k, const Evaluator& row, const Stream& stream, const Round& round);

  /// The items of some stripes, with narrow ones packed into words. Those that do not exist are zero.
  Values load(int firstStripe, int stripes) const;
  /// Does nothing for items that do not exist.
  void store(int stripe, const Values& items) const;

 private:
  Values loadRun(int stripe) const;
  Values loadSingly(int firstStripe, int stripes, bool isSteady) const;
  /// Whether the lanes of a whole warp take dense items in turn, so that each lies a constant distance from the last.
  Value isSteady() const;
  /// Has `visit` emit the access to each of the stripe's items, given whether it is inside the buffer.
  void forEachItem(int stripe, bool isSteady, const std::function<void(Value, Pointer)>& visit) const;
  Pointer runAt(int stripe) const;
  Value has(int item) const { return (present_ & (int64_t{1} << item)) != 0; }

  GpuEmitter& k_;
  const Round& round_;
  Scalar item_;
  int64_t step_;
  int run_, bytes_;
  int perWord_;
  Access access_;
  Value stride_;   ///< In bytes, from one position to the next.
  Pointer first_;  ///< The thread's first item.
  Value present_;  ///< A bit for each item that exists and is inside the buffer.
  Value isDense_;  ///< And inside the buffer.
  Value isWhole_;  ///< Whether its runs are all there, dense and aligned.
};

/// One of the items that a strand has loaded, counting from the first.
Value unpack(const ir::Module& module, const Stream& stream, const RoundShape& shape, const Values& words, int item);

}  // namespace pipec::codegen
