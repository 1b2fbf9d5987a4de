// Runs the code that a mark holds.
#pragma once

#include "compiler/ir/Rewriter.h"
#include "compiler/split/Marks.h"
#include "compiler/split/State.h"

namespace pipec::split {

class MarkCode : public ir::Rewriter {
 public:
  /// `captured` stands for the mark's.
  MarkCode(ir::Builder& builder, const Mark& mark, const ir::Values& captured) : Rewriter(builder) {
    bind(mark.captured, captured);
  }

  /// Makes a field of the state, whose share for one chunk is the value with these leaves.
  Merged define(State& state, const Carrier& carrier, const ir::Values& share, const State::Merge& merge);
  Merged define(State& state, const Carrier& carrier, const ir::Values& share, const ir::Region& merge);
  /// The length and the columns of the slice's items from number `first` up to `end`. `columns` start at `base`.
  ir::Values slice(const Slice& slice, const ir::Values& columns, ir::Value base, ir::Value first, ir::Value end);
};

}  // namespace pipec::split
