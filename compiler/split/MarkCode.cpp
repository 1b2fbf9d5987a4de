#include "compiler/split/MarkCode.h"

namespace pipec::split {

using namespace ir;

Merged MarkCode::define(State& state, const Merger& merger, const Values& share) {
  Merged merged;
  const auto merge = [&](const Values& left, const Values& right) {
    merged.left = apply(merger.load, left);
    merged.right = apply(merger.load, right);
    Values stored = apply(merger.store, apply(merger.merge, join(merged.left, merged.right)));
    merged.both = apply(merger.load, stored);
    return stored;
  };
  merged.total = apply(merger.load, state.define(b_, state.addField(merger.type), apply(merger.store, share), merge));
  return merged;
}

Values MarkCode::slice(const Slice& slice, const Values& columns, Value base, Value first, Value end) {
  const Value length = b_.compute(Op::Max, {b_.compute(Op::Sub, {end, first}), b_.integer(0)});
  return join({length}, b_.map(length, [&](Value position) {
    const Value index = apply(slice.index, {b_.compute(Op::Add, {position, first})})[0];
    return b_.at(columns, b_.compute(Op::Sub, {index, base}));
  }));
}

}  // namespace pipec::split
