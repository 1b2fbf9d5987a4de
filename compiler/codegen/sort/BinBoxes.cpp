#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

constexpr int kCountBits = 56;
constexpr int64_t kCountMask = (int64_t{1} << kCountBits) - 1;

Value countTag(Value digit) { return toWord((digit * 2) + 1) << kCountBits; }
Value endTag(Value digit) { return toWord((digit * 2) + 2) << kCountBits; }

}  // namespace

void BinBoxes::clear(GpuEmitter& k, Value tiles) const {
  const Value own = (k.block() * k.threads()) + k.thread().to(Scalar::I64);
  k.loop(own, (tiles + window_) * kBins, k.blocks() * k.threads(),
         [&](Value i) { k.store(words_ + i, k.constant(Scalar::U64, 0)); });
}

void BinBoxes::postCount(Value digit, Value tile, Value bin, Value count) const {
  words_.k->store(box(tile, bin), countTag(digit) | toWord(count), Access::Shared);
}

void BinBoxes::postEnd(Value digit, Value tile, Value bin, Value end) const {
  words_.k->store(box(tile, bin), endTag(digit) | toWord(end), Access::Shared);
}

Value BinBoxes::lookBack(Value digit, Value tile, Value bin) const {
  Emitter& k = *words_.k;
  const Var sum(k.constant(Scalar::U64, 0));
  const Var unread(tile);
  k.repeat([&] {
    const Pointer nearest = box(unread.get() - 1, bin);
    Values window;
    for (int64_t back = 0; back < window_; ++back) window.push_back(k.load(nearest + (-back * kBins), Access::Shared));

    Value wanted = k.boolean(true);
    Value ended = k.boolean(false);
    Value taken = k.u32(0);
    for (const Value word : window) {
      const Value takes = wanted & (word >= countTag(digit));
      sum.set(sum.get() + select(takes, word, 0));
      taken = taken + takes.to(Scalar::U32);
      ended = ended | (takes & (word >= endTag(digit)));
      wanted = takes & !ended;
    }
    unread.set(unread.get() - taken.to(Scalar::I64));
    k.when(taken == 0, [&] { k.pause(); });
    return !ended;
  });
  return sum.get() & kCountMask;
}

}  // namespace pipec::codegen
