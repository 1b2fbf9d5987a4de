#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {
namespace {

constexpr int kWarpLevels = 5;

/// Counts from 0 to `count - 1`, as a `u32`.
void unrollUnless(bool costly, GpuEmitter& k, int64_t count, const std::function<void(Value)>& body) {
  if (costly) return k.loop(k.u32(0), count, 1, body);
  for (uint32_t i = 0; i < count; ++i) body(k.u32(i));
}

/// One level of a reduction's tree.
void meetPartner(GpuEmitter& k, const Monoid& monoid, const Vars& total, Value level) {
  const Value distance = k.u32(1) << level;
  const Values mine = total.get();
  const Values other = k.shuffle(Shuffle::Xor, mine, distance);
  const Value first = monoid.commutative ? k.boolean(true) : (k.lane() & distance) == 0;
  const Values left = select(first, mine, other);
  total.set(monoid.combine(left, select(first, other, mine)));
}

}  // namespace

Values warpReduce(GpuEmitter& k, const Monoid& monoid, const Values& own) {
  const Vars total(own);
  unrollUnless(monoid.costly, k, kWarpLevels, [&](Value level) { meetPartner(k, monoid, total, level); });
  return total.get();
}

Values teamReduce(GpuEmitter& k, const Monoid& monoid, const Values& own, Value team) {
  const Vars total(own);
  k.loop(k.u32(0), trailingZeros(team), 1, [&](Value level) { meetPartner(k, monoid, total, level); });
  return total.get();
}

Values warpInclusiveScan(GpuEmitter& k, const Monoid& monoid, const Values& own) {
  const Vars sum(own);
  unrollUnless(monoid.costly, k, kWarpLevels, [&](Value level) {
    const Value distance = k.u32(1) << level;
    const Values below = k.shuffle(monoid.sumsFloats ? Shuffle::Middle : Shuffle::Up, sum.get(), distance);
    const Values left =
        select(monoid.sumsFloats ? (k.lane() & distance) != 0 : k.lane() >= distance, below, monoid.identity);
    sum.set(monoid.combine(left, sum.get()));
  });
  return sum.get();
}

Scanned warpScan(GpuEmitter& k, const Monoid& monoid, const Values& own) {
  const Values inclusive = warpInclusiveScan(k, monoid, own);
  const Values below = k.shuffle(Shuffle::Up, inclusive, k.u32(1));
  const Values total = k.shuffle(Shuffle::Lane, inclusive, k.u32(kWarpSize - 1));
  return {select(k.lane() > 0, below, monoid.identity), total};
}

Value earlierLanes(GpuEmitter& k) { return (k.u32(1) << k.lane()) - 1; }

void pollUntil(GpuEmitter& k, const std::function<Value()>& succeeds) {
  k.repeat([&] {
    const Value again = !succeeds();
    k.when(again, [&] { k.pause(); });
    return again;
  });
}

Scanned scanWarps(GpuEmitter& k, const Monoid& monoid, const Values& warpTotal) {
  const FieldArrays totals = k.sharedTable(monoid.identity, k.warps());
  k.when(k.lane() == 0, [&] { totals.set(k.warp(), warpTotal); });
  k.barrier();
  const Vars before(monoid.identity);
  const Vars total(monoid.identity);
  unrollUnless(monoid.costly, k, k.warps(), [&](Value warp) {
    const Values earlier = total.get();
    const Value own = warp == k.warp();
    before.set(select(own, earlier, before.get()));
    total.set(monoid.combine(earlier, totals.get(warp)));
  });
  return {before.get(), total.get()};
}

Scanned blockScan(GpuEmitter& k, const Monoid& monoid, const Values& own) {
  const Scanned lanes = warpScan(k, monoid, own);
  const FieldArrays totals = k.sharedTable(monoid.identity, k.warps());
  k.when(k.lane() == 0, [&] { totals.set(k.warp(), lanes.total); });
  k.barrier();
  const Values ofWarp = totals.get(min(k.lane(), k.warps() - 1));
  const Scanned warps = warpScan(k, monoid, select(k.lane() < k.warps(), ofWarp, monoid.identity));
  return {monoid.combine(k.shuffle(Shuffle::Lane, warps.before, k.warp()), lanes.before), warps.total};
}

Value fromFirstThread(GpuEmitter& k, Scalar type, const std::function<Value()>& produce) {
  const Pointer cell = k.sharedArray(type, 1);
  k.when(k.thread() == 0, [&] { k.store(cell, produce()); });
  k.barrier();
  return k.load(cell);
}

}  // namespace pipec::codegen
