// `Accumulate`s with any operator, giving the same bits on every run. Each warp has its own tables in shared memory,
// and a fixed share of the positions. Lanes that meet in a slot combine in lane order; the tables then combine in the
// order of warps and of blocks.
#pragma once

#include "compiler/codegen/Slots.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class WarpSlots {
 public:
  /// Every thread must call.
  WarpSlots(GpuEmitter& k, const Evaluator& scope, const ir::Region& body);

  /// The scratch memory that each block needs; zero if the pass has no such `Accumulate`.
  int64_t poolWords() const { return pool_.bytes() / static_cast<int64_t>(sizeof(Word)); }

  /// The whole warp must call.
  void add(Span::Items items) const;
  /// Every thread must call, after a barrier. `poolOf` finds a block's scratch memory, and `counters` has a zeroed word
  /// for each block.
  void flush(const std::function<Pointer(Value block)>& poolOf, Pointer counters) const;

 private:
  void add(const Slots& slots, const Span::Item& item) const;
  /// Has the block set each slot of `into` to that of the pools `poolAt(0)` to `poolAt(count - 1)` combined.
  void fold(Pointer into, int64_t most, Value count, const std::function<Pointer(Value)>& poolAt) const;
  Pointer poolOfWarp(Value warp) const { return shared_ + (warp * pool_.bytes()); }

  GpuEmitter& k_;
  TablePool pool_;
  Pointer shared_;
};

}  // namespace pipec::codegen
