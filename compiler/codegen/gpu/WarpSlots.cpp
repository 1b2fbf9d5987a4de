#include "compiler/codegen/gpu/WarpSlots.h"

#include <algorithm>
#include <bit>

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {
namespace {

/// ptxas reads a byte's bits into all seven predicate registers at once, and gives up on the whole kernel if it cannot
/// free them. So slots are matched a few bits at a time.
constexpr int kBitsPerMatch = 4;

Value lanesWithSlot(GpuEmitter& k, Value slot, int64_t slots) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(slots - 1)));
  Value lanes = k.u32(~0U);
  for (int low = 0; low < bits; low += kBitsPerMatch)
    lanes = lanes & k.lanesMatching(slot >> low, std::min(kBitsPerMatch, bits - low));
  return lanes;
}

/// Every lane must call. The first lane of each set of `peers` gets all their values combined, in lane order.
Values combinePeers(GpuEmitter& k, const Slots& slots, Value peers, const Values& own) {
  const Vars total(own);
  const Var rank(popcount(peers & earlierLanes(k)));
  const Var later(peers & ((k.u32(~0U) << k.lane()) << 1));
  const auto anyLeft = [&] { return k.ballot(later.get() != 0) != 0; };
  k.when(anyLeft(), [&] {
    // In each round, the peers of even rank take in their successors, which then retire.
    k.repeat([&] {
      const Values next = k.shuffle(Shuffle::Lane, total.get(), trailingZeros(later.get()) % kWarpSize);
      const Value retires = (rank.get() & 1) != 0;
      k.when((later.get() != 0) & !retires, [&] { total.set(slots.combine(total.get(), next)); });
      const Value retired = k.ballot(retires);
      later.set(select(!retires, later.get() & (retired ^ -1), 0));
      rank.set(rank.get() >> 1);
      return anyLeft();
    });
  });
  return total.get();
}

}  // namespace

WarpSlots::WarpSlots(GpuEmitter& k, const Evaluator& scope, const ir::Region& body)
    : k_(k), pool_(scope, body), shared_(k.sharedArray(Scalar::U8, pool_.bytes() * k.warps())) {
  for (const Slots& slots : pool_.members()) {
    const FieldArrays table = pool_.tableOf(slots, poolOfWarp(k.warp()));
    k.loop(k.lane(), slots.count.to(Scalar::U32), kWarpSize,
           [&](Value slot) { table.set(slot, scope[slots.node.identity]); });
  }
}

void WarpSlots::add(Span::Items items) const {
  for (const Slots& slots : pool_.members()) {
    for (const Span::Item& item : items) add(slots, item);
  }
}

void WarpSlots::add(const Slots& slots, const Span::Item& item) const {
  int64_t slotBytes = 0;
  for (const Pointer field : slots.result.fields) slotBytes += bytesOf(field.item);
  const int64_t most = std::clamp<int64_t>(slots.mostCount, 1, pool_.bytes() / slotBytes);

  const Value taken = item.active & slots.takes(item.values);
  const Value slot = item.values[slots.node.index].to(Scalar::U32);
  const Value takers = k_.ballot(taken);
  const Value matching = lanesWithSlot(k_, slot, most);
  const Value peers = select(taken, matching & takers, 0);
  const Values total = combinePeers(k_, slots, peers, item.values[slots.node.items]);
  k_.syncWarp();
  k_.when(taken & ((peers & earlierLanes(k_)) == 0), [&] {
    const FieldArrays table = pool_.tableOf(slots, poolOfWarp(k_.warp()));
    table.set(slot, slots.combine(table.get(slot), total));
  });
}

void WarpSlots::fold(Pointer into, int64_t most, Value count, const std::function<Pointer(Value)>& poolAt) const {
  for (const Slots& slots : pool_.members()) {
    const Values identity = slots.scope[slots.node.identity];
    k_.loop(k_.thread(), slots.count.to(Scalar::U32), k_.threads(), [&](Value slot) {
      Values total = identity;
      for (int64_t i = 0; i < most; ++i) {
        // Loading unconditionally lets the loads overlap.
        const Values part = pool_.tableOf(slots, poolAt(min(count - 1, i))).get(slot);
        total = slots.combine(total, select(count > i, part, identity));
      }
      pool_.tableOf(slots, into).set(slot, total);
    });
  }
}

void WarpSlots::flush(const std::function<Pointer(Value)>& poolOf, Pointer counters) const {
  if (pool_.members().empty()) return;
  fold(poolOf(k_.block()), k_.warps(), k_.i64(k_.warps()), [&](Value warp) { return poolOfWarp(warp); });

  // The pool of every `stride`th block holds that of the blocks up to the next. Whoever completes a node folds it.
  const Var stride(k_.i64(1));
  const Var carriesOn(k_.boolean(true));
  k_.repeat([&] {
    const Value step = stride.get();
    const Value first = k_.block() / (step * Tuning::kTableFanIn) * (step * Tuning::kTableFanIn);
    const Value children = min(groupsOf(k_.blocks() - first, step), Tuning::kTableFanIn);
    k_.when(children > 1, [&] {
      k_.barrier();
      carriesOn.set(fromFirstThread(k_, Scalar::Bool, [&] { return arrive(k_, counters + (first + step), children); }));
      k_.when(carriesOn.get(), [&] {
        fold(poolOf(first), Tuning::kTableFanIn, children, [&](Value child) { return poolOf(first + (child * step)); });
      });
    });
    stride.set(step * Tuning::kTableFanIn);
    return carriesOn.get() & (stride.get() < k_.blocks());
  });

  for (const Slots& slots : pool_.members()) {
    const FieldArrays total = pool_.tableOf(slots, poolOf(k_.i64(0)));
    k_.loop(k_.thread(), select(carriesOn.get(), slots.count.to(Scalar::U32), 0), k_.threads(),
            [&](Value slot) { slots.result.set(slot, slots.combine(slots.result.get(slot), total.get(slot))); });
  }
}

}  // namespace pipec::codegen
