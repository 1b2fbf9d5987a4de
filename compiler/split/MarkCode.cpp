#include "compiler/split/MarkCode.h"

namespace pipec::split {

using namespace ir;

Merged MarkCode::define(State& state, const Carrier& carrier, const Values& share, const State::Merge& merge) {
  const auto load = [&](const Values& stored) { return apply(carrier.load, stored); };
  const auto mergeStored = [&](const Values& left, const Values& right) {
    const Values earlier = load(left);
    return apply(carrier.store, merge(earlier, load(right)));
  };
  const Merged stored = state.define(b_, state.addField(carrier.type), apply(carrier.store, share), mergeStored);
  return {load(stored.left), load(stored.right), load(stored.both), load(stored.total)};
}

Merged MarkCode::define(State& state, const Carrier& carrier, const Values& share, const Region& merge) {
  return define(state, carrier, share,
                [&](const Values& left, const Values& right) { return apply(merge, join(left, right)); });
}

Values MarkCode::slice(const Slice& slice, const Values& columns, Value base, Value first, Value end) {
  const Value length = b_.compute(Op::Max, {b_.compute(Op::Sub, {end, first}), b_.integer(0)});
  return join({length}, b_.map(length, [&](Value position) {
    const Value index = apply(slice.index, {b_.compute(Op::Add, {position, first})})[0];
    return b_.at(columns, b_.compute(Op::Sub, {index, base}));
  }));
}

}  // namespace pipec::split
