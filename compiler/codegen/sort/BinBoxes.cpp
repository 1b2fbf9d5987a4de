#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

constexpr int kCountBits = 56;
constexpr int64_t kCountMask = (int64_t{1} << kCountBits) - 1;

/// Tags are kept as the upper halves of words, which a GPU compares in one instruction.
Value countTag(Value pass) { return ((pass * 2) + 1) << (kCountBits - 32); }
Value endTag(Value pass) { return ((pass * 2) + 2) << (kCountBits - 32); }
Value tagged(Value tag, Value count) { return (toWord(tag) << 32) | toWord(count); }

/// What some consecutive tiles have posted, from the last of them that knows its end.
struct Reading {
  Value sum;  ///< Its tag bits mean nothing.
  Value hasEnd, hasGap;
};

/// The words are in the order of their tiles.
Reading read(const Values& words, Value pass) {
  Emitter& k = *pass.k;
  Reading reading{k.constant(Scalar::U64, 0), k.boolean(false), k.boolean(false)};
  for (const Value word : words) {
    const Value upper = (word >> 32).to(Scalar::U32);
    const Value isEnd = upper >= endTag(pass);
    reading = {select(!isEnd, reading.sum, 0) + word, reading.hasEnd | isEnd,
               (reading.hasGap & !isEnd) | (upper < countTag(pass))};
  }
  return reading;
}

}  // namespace

void BinBoxes::clear(GpuEmitter& k, Value tiles) const {
  const Value own = (k.block() * k.threads()) + k.thread().to(Scalar::I64);
  k.loop(own, (tiles + window_) * kBins, k.blocks() * k.threads(),
         [&](Value i) { k.store(words_ + i, k.constant(Scalar::U64, 0)); });
}

void BinBoxes::postCount(Value pass, Value tile, Value bin, Value count) const {
  words_.k->store(box(tile, bin), tagged(countTag(pass), count), Access::Shared);
}

void BinBoxes::postEnd(Value pass, Value tile, Value bin, Value end) const {
  words_.k->store(box(tile, bin), tagged(endTag(pass), end), Access::Shared);
}

Value BinBoxes::lookBack(Value pass, Value tile, Value bin) const {
  Emitter& k = *words_.k;
  const Var sum(k.constant(Scalar::U64, 0));
  const Var unread(tile);
  k.repeat([&] {
    const Value first = unread.get() - window_;
    // The earliest word is asked for last and used first, which keeps ptxas from waiting between the loads.
    Values words(window_);
    for (int64_t i = window_ - 1; i >= 0; --i) words[i] = k.load(box(first, bin) + (i * kBins), Access::Shared);
    const Reading reading = read(words, pass);
    const auto accept = [&] {
      sum.set(sum.get() + reading.sum);
      unread.set(first);
    };
    k.branch(reading.hasGap, [&] { k.pause(); }, accept);
    return reading.hasGap | !reading.hasEnd;
  });
  return sum.get() & kCountMask;
}

}  // namespace pipec::codegen
