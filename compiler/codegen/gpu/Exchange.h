// Lets each lane load or store a run of neighbouring items at a place of its own, while the warp's accesses to global
// memory still go along it. The items change lanes in shared memory.
#pragma once

#include "compiler/codegen/Evaluator.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// The whole warp must call each function. They end with the shared memory free for the next call.
class Exchange {
 public:
  /// For `runs` runs a lane at a time, each of `length` items of at most `itemBytes`.
  Exchange(GpuEmitter& k, int64_t runs, int64_t length, int64_t itemBytes);

  static int64_t bytesPerWarp(int64_t runs, int64_t length, int64_t itemBytes);

  /// The run from an index, all of which must be inside the column. The length must divide the warp's size.
  Values load(const Column& column, Value first) const;
  /// Stores runs of the usual `length`, or of one item, which lie `pitch` apart from the index `first` on; or nothing
  /// if that is negative. The column must be dense.
  void store(const Column& column, Value first, Value pitch, int64_t length, const Values& items) const;

  /// Has the warp share out `count` turns for each lane that asks, which brings a number of its own to them.
  /// All lanes run the body together, though some may have no turn.
  void shareOut(Value asks, Value number, Value count,
                const std::function<void(Value number, Value turn, Value active)>& body) const;

 private:
  /// Where in its run, and in whose, lies the item that this lane moves in a turn. Both are `u32`s.
  struct Turn {
    Value owner, offset;
  };

  Turn turn(int64_t number) const;
  Pointer cell(Scalar item, int64_t run, Value lane, Operand offset) const;

  GpuEmitter& k_;
  int64_t length_;
  Pointer numbers_;  ///< One `i64` for each lane.
  Pointer items_;
};

}  // namespace pipec::codegen
