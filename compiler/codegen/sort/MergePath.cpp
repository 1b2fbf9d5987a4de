#include "compiler/codegen/sort/MergePath.h"

#include <utility>

namespace pipec::codegen {

Runs Runs::at(Value first, Operand width, Value length) {
  const Value middle = min(first + width, length);
  return {min(first, length), middle, min(middle + width, length)};
}

Value findLeft(const Order& order, const Reader& read, const Runs& runs, Value position) {
  Emitter& k = *position.k;
  const Var low(runs.leastLeftAt(position));
  const Var high(runs.mostLeftAt(position));
  k.when(low.get() < high.get(), [&] {
    k.repeat([&] {
      const Value probe = (low.get() + high.get()) >> 1;
      const Values left = read(probe);
      const Values right = read(runs.rightAt(position - 1, probe));
      const Value comesLater = order.less(k.boolean(true), right, left);
      low.set(select(comesLater, low.get(), probe + 1));
      high.set(select(comesLater, probe, high.get()));
      return low.get() < high.get();
    });
  });
  return low.get();
}

Value findLeftInWarp(GpuEmitter& k, const Order& order, const Reader& read, const Runs& runs, Value position) {
  const Var low(runs.leastLeftAt(position));
  const Var high(runs.mostLeftAt(position));
  k.when(low.get() < high.get(), [&] {
    k.repeat([&] {
      const Value step = groupsOf(high.get() - low.get(), kWarpSize);
      const auto probeOf = [&](Value lane) { return low.get() + ((lane.to(step.type) + 1) * step) - 1; };
      const Value probe = min(probeOf(k.lane()), high.get() - 1);
      const Values left = read(probe);
      const Values right = read(runs.rightAt(position - 1, probe));
      const Value comesLater = order.less(k.boolean(true), right, left);
      const Value end = probeOf(trailingZeros(k.ballot(comesLater)));
      low.set(min(end - step + 1, high.get()));
      high.set(min(end, high.get()));
      return low.get() < high.get();
    });
  });
  return low.get();
}

Merger::Merger(const Order& order, Reader read, const Runs& runs, Value position)
    : order_(order),
      read_(std::move(read)),
      runs_(runs),
      left_(findLeft(order, read_, runs, position)),
      right_(runs.rightAt(position, left_.get())),
      leftItem_(read_(left_.get())),
      rightItem_(read_(right_.get())) {}

Values Merger::next() const {
  const Value left = left_.get();
  const Value right = right_.get();
  const Values leftItem = leftItem_.get();
  const Values rightItem = rightItem_.get();
  const Value hasLeft = left < runs_.middle;
  const Value takesRight = (!hasLeft) | order_.less(hasLeft & (right < runs_.end), rightItem, leftItem);

  const auto pick = [&](const Values& ofRight, const Values& ofLeft) {
    return selectUnpredictably(takesRight, ofRight, ofLeft);
  };

  const Value following = pick({right}, {left})[0] + 1;
  const Values item = read_(following);
  left_.set(pick({left}, {following})[0]);
  right_.set(pick({following}, {right})[0]);
  leftItem_.set(pick(leftItem, item));
  rightItem_.set(pick(item, rightItem));
  return pick(rightItem, leftItem);
}

void mergeStretch(const Order& order, const Reader& read, const FieldArrays& to, const Runs& runs, Value first,
                  Value end) {
  const Merger merger(order, read, runs, first);
  first.k->loop(first, end, 1, [&](Value position) { to.set(position, merger.next()); });
  order.require([&] { return merger.left() == findLeft(order, read, runs, end); });
}

Seams::Seams(GpuEmitter& k, const Order& order)
    : k_(k),
      order_(order),
      starts_(k.sharedArray(Scalar::I32, order.isSuspect() ? k.threads() + 1 : 0)),
      closed_(k.boolean(true)) {}

void Seams::mark(const Merger& merger) const {
  if (order_.isSuspect()) k_.store(starts_ + k_.thread(), merger.left());
}

void Seams::check(const Runs& runs, Value position, Value left) const {
  if (order_.isSuspect()) expect((position >= runs.end) | (left == k_.load(starts_ + (k_.thread() + 1))));
}

}  // namespace pipec::codegen
