#include "compiler/codegen/sort/MergeTile.h"

#include <utility>

namespace pipec::codegen {

/// Odd-even transposition: smaller networks exchange items that are not neighbours, which is not stable.
std::vector<Values> sortInRegisters(const Order& order, std::vector<Values> items, Value count) {
  for (int64_t round = 0; round < std::ssize(items); ++round) {
    for (int64_t i = round % 2; i + 1 < std::ssize(items); i += 2) {
      const Values left = items[i];
      const Values right = items[i + 1];
      const Value swaps = order.less(count > i + 1, right, left);
      items[i] = select(swaps, right, left);
      items[i + 1] = select(swaps, left, right);
    }
  }
  return items;
}

MergeTile::MergeTile(GpuEmitter& k, const Order& order, TileShape shape, Value items)
    : k_(k),
      order_(order),
      shape_(shape),
      count_(min(items, shape.items()).to(Scalar::I32)),
      thread_(k.thread().as(Scalar::I32)),
      own_(thread_ * shape.itemsPerThread),
      // A thread that merges past the end reads on.
      items_(k.sharedTable(order_.blank(), shape.items() + shape.itemsPerThread + 1)),
      seams_(k, order) {}

void MergeTile::load(const Reader& read) const {
  // Repeating the last item keeps branches from between the loads, so all are in flight at once.
  std::vector<Values> held;
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(read(min(striped(i), count_ - 1)));
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) items_.set(striped(i), held[i]);
  k_.barrier();
}

void MergeTile::sort() const { sortFrom(ownItems()); }

std::vector<Values> MergeTile::sortHeld(std::vector<Values> held) const {
  sortFrom(std::move(held));
  seams_.report();
  return ownItems();
}

void MergeTile::sortFrom(std::vector<Values> held) const {
  putBack(sortInRegisters(order_, std::move(held), count_ - own_));
  const Var width(k_.constant(Scalar::I32, shape_.itemsPerThread));
  k_.when(width.get() < count_, [&] {
    k_.repeat([&] {
      const Value first = (thread_ & (width.get() / shape_.itemsPerThread * -2)) * shape_.itemsPerThread;
      merge(Runs::at(first, width.get(), count_));
      width.set(width.get() * 2);
      return width.get() < count_;
    });
  });
}

void MergeTile::merge(const Runs& runs) const {
  const Merger merger(order_, [&](Value position) { return items_.get(position); }, runs, min(own_, count_));
  seams_.mark(merger);
  std::vector<Values> held;
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(merger.next());
  k_.barrier();
  seams_.check(runs, own_ + shape_.itemsPerThread, merger.left());
  putBack(held);
}

Value MergeTile::loadMerged(const RunSources& from, const Runs& runs, Value start, Value left, Value nextLeft,
                            bool checks) const {
  const Value count = count_.to(Scalar::I64);
  const Value leftEnd = max(min(nextLeft, min(left + count, runs.middle)), max(left, runs.leastLeftAt(start + count)));
  seams_.expect((start + count >= runs.end) | (leftEnd == nextLeft));
  const Value fromLeft = (leftEnd - left).to(Scalar::I32);
  const InputItems lefts = from.left.after(left);
  const Value right = runs.rightAt(start, left);
  const InputItems rights = from.right.after(right - (leftEnd - left));
  const Reader read = [&](Value position) { return select(position < fromLeft, lefts, rights).get(position); };
  // Two threads also check the first item from each run against the last that an earlier tile has.
  const Value isLeft = thread_ == 0;
  const Value border = select(!isLeft, fromLeft, 0);
  const Value hasBorder = select(isLeft, (left > runs.first) & (fromLeft > 0),
                                 (thread_ == 1) & (right > runs.middle) & (fromLeft < count_));
  const auto earlier = [&] { return select(isLeft, lefts, rights).get(border - 1); };
  const Values before = k_.choose(checks ? hasBorder : k_.boolean(false), earlier, [&] { return order_.blank(); });
  load(read);
  const Value isBad = checks ? order_.less(hasBorder, items_.get(border), before) | hasDisorder(fromLeft) |
                                   ((start + count < runs.end) & (leftEnd != nextLeft))
                             : k_.boolean(false);
  merge({k_.constant(Scalar::I32, 0), fromLeft, count_});
  return isBad;
}

Value MergeTile::hasDisorder(Value middle) const {
  Value found = k_.boolean(false);
  Values before = items_.get(own_);
  for (int64_t i = 1; i <= shape_.itemsPerThread; ++i) {
    const Values item = items_.get(own_ + i);
    found = found | order_.less((count_ - own_ > i) & (middle - own_ != i), item, std::exchange(before, item));
  }
  return found;
}

void MergeTile::store(const FieldArrays& to) const {
  const FieldArrays out = to + thread_;
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
    const Values item = items_.get(striped(i));
    k_.when(striped(i) < count_, [&] { out.set(i * shape_.threads, item); });
  }
  seams_.report();
}

std::vector<Values> MergeTile::ownItems() const {
  std::vector<Values> held;
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) held.push_back(items_.get(own_ + i));
  return held;
}

void MergeTile::putBack(const std::vector<Values>& held) const {
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) items_.set(own_ + i, held[i]);
  k_.barrier();
}

}  // namespace pipec::codegen
