#include "compiler/codegen/gpu/Exchange.h"

namespace pipec::codegen {
namespace {

/// Runs that lie an odd number of items apart start in different banks.
int64_t paddedLength(int64_t length) { return length | 1; }

}  // namespace

Exchange::Exchange(GpuEmitter& k, int64_t runs, int64_t length, int64_t itemBytes) : k_(k), length_(length) {
  const int64_t bytes = bytesPerWarp(runs, length, itemBytes);
  numbers_ = (k.sharedArray(Scalar::U8, k.warps() * bytes) + (k.warp() * bytes)).as(Scalar::I64);
  items_ = numbers_ + kWarpSize;
}

int64_t Exchange::bytesPerWarp(int64_t runs, int64_t length, int64_t itemBytes) {
  return kWarpSize * (bytesOf(Scalar::I64) + (runs * paddedLength(length) * itemBytes));
}

Exchange::Turn Exchange::turn(int64_t number) const {
  return {(k_.lane() / length_) + (number * kWarpSize / length_), k_.lane() % length_};
}

Pointer Exchange::cell(Scalar item, int64_t run, Value lane, Operand offset) const {
  return items_.as(item) + ((lane * paddedLength(length_)) + offset) + (run * kWarpSize * paddedLength(length_));
}

Values Exchange::load(const Column& column, Value first) const {
  const Scalar type = column.items.item;
  k_.store(numbers_ + k_.lane(), column.after(column.items, first, false).address().as(Scalar::I64));
  k_.syncWarp();
  Values items;
  for (int64_t i = 0; i < length_; ++i) {
    const auto [owner, offset] = turn(i);
    const Pointer start = k_.globalArray(type, k_.load(numbers_ + owner));
    items.push_back(k_.load(column.after(start, offset.to(Scalar::I64), false), Access::Constant));
  }
  for (int64_t i = 0; i < length_; ++i) k_.store(cell(type, 0, turn(i).owner, turn(i).offset), items[i]);
  k_.syncWarp();
  for (int64_t i = 0; i < length_; ++i) items[i] = k_.load(cell(type, 0, k_.lane(), i));
  k_.syncWarp();
  return items;
}

void Exchange::store(const Column& column, Value first, Value pitch, int64_t length, const Values& items) const {
  const auto storeRuns = [&](Value start, Value offset, const std::function<Value(int64_t run)>& itemOf) {
    k_.when(start >= 0, [&] {
      Pointer to = column.items + start + offset;
      for (int64_t run = 0; run < std::ssize(items) / length; ++run, to = k_.settled(to + pitch))
        k_.store(to, itemOf(run));
    });
  };
  if (length == 1) return storeRuns(first, k_.u32(0), [&](int64_t run) { return items[run]; });

  const Scalar type = column.items.item;
  k_.store(numbers_ + k_.lane(), first);
  for (int64_t i = 0; i < std::ssize(items); ++i) k_.store(cell(type, i / length_, k_.lane(), i % length_), items[i]);
  k_.syncWarp();
  const Value start = k_.load(numbers_);
  const Value isInLine = (start >= 0) & (first == start + (k_.lane() * length_).to(Scalar::I64));
  // The warp's items of a run, counted from lane to lane.
  const auto itemAt = [&](int64_t run, Value item) {
    return k_.load(cell(type, run, k_.u32(0), item + (item / length * (paddedLength(length) - length))));
  };
  const auto storeInLine = [&] {
    Pointer to = k_.settled(column.items + start + k_.lane());
    for (int64_t run = 0; run < std::ssize(items) / length; ++run, to = k_.settled(to + pitch)) {
      for (int64_t i = 0; i < length; ++i) k_.store(to + (i * kWarpSize), itemAt(run, k_.lane() + (i * kWarpSize)));
    }
  };
  const auto storeApart = [&] {
    k_.loop(k_.lane(), kWarpSize * length, kWarpSize, [&](Value item) {
      storeRuns(k_.load(numbers_ + (item / length)), item % length, [&](int64_t run) { return itemAt(run, item); });
    });
  };
  k_.branch(k_.ballot(!isInLine) == 0, storeInLine, storeApart);
  k_.syncWarp();
}

void Exchange::shareOut(Value asks, Value number, Value count,
                        const std::function<void(Value number, Value turn, Value active)>& body) const {
  const Value lanes = k_.ballot(asks);
  k_.when(lanes != 0, [&] {
    k_.when(asks, [&] { k_.store(numbers_ + popcount(lanes & ((k_.u32(1) << k_.lane()) - 1)), number); });
    k_.syncWarp();
    const Value askers = popcount(lanes);
    k_.loop(k_.u32(0), askers * count, kWarpSize, [&](Value first) {
      const Value i = first + k_.lane();
      body(k_.load(numbers_ + (i % askers)), i / askers, i < askers * count);
    });
    k_.syncWarp();
  });
}

}  // namespace pipec::codegen
