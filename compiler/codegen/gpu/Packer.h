// Stores of exactly the items that a count counts, as a filter's are. Those that a warp keeps are neighbours in the
// result, so it gathers them in shared memory and writes whole lines.
#pragma once

#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class Packer {
 public:
  /// The stores have one count. `memory` is the warp's own, with room for a span of all their columns.
  Packer(GpuEmitter& k, const Evaluator& scope, const Schedule& schedule, const ir::Block& stores, Pointer memory);

  /// Takes the kept items of a run, before which the span has `rank` of them.
  void stage(std::span<const Span::Item> run, Value rank) const;
  /// The whole warp must call. Writes its `count` items from the index `first` on, and frees the memory.
  void flush(Value first, Value count) const;

 private:
  struct Staged {
    const ir::Store& store;
    Column column;
    int64_t offset;  ///< Of its items in the memory, in bytes.
  };

  GpuEmitter& k_;
  Pointer memory_;
  std::vector<Staged> columns_;
};

}  // namespace pipec::codegen
