#include "compiler/codegen/gpu/LookBack.h"

namespace pipec::codegen {
namespace {

/// No tile reads the own total of a group's last tile, so that tile's box speaks for the group.
constexpr int kGroup = kWarpSize;
constexpr uint32_t kTotal = 1;
constexpr uint32_t kPrefix = 2;  ///< Of a group: its total combined with all before it.

/// `total` is that of the group so far, including this tile.
Scanned scanGroup(GpuEmitter& k, const Monoid& monoid, const Mailboxes& boxes, Value firstTile, Value member,
                  const Values& tileTotal) {
  const Vars totals(select(k.lane() == member, tileTotal, monoid.identity));
  const Var missing(k.lane() < member);
  pollUntil(k, [&] {
    k.when(missing.get(), [&] {
      const Mailboxes::Letter letter = boxes.peek(firstTile + k.lane().to(Scalar::I64));
      totals.set(letter.state);
      missing.set(letter.tag == Mailboxes::kEmpty);
    });
    return k.ballot(missing.get()) == 0;
  });
  const Values inclusive = warpInclusiveScan(k, monoid, totals.get());
  const Values before = k.shuffle(Shuffle::Lane, inclusive, (member - 1) % kWarpSize);
  const Values total = k.shuffle(Shuffle::Lane, inclusive, member);
  return {select(member > 0, before, monoid.identity), total};
}

/// Lane n watches the group n + 1 back, until some lane has a prefix and all nearer ones have totals.
Values foldEarlierGroups(GpuEmitter& k, const Monoid& monoid, const Mailboxes& boxes, Value firstTile) {
  const Value box = firstTile - 1 - (k.lane().to(Scalar::I64) * kGroup);
  const Vars state(monoid.identity);
  const Var tag(k.u32(kPrefix));
  const Var nearest(k.u32(0));
  pollUntil(k, [&] {
    k.when(box >= 0, [&] {
      const Mailboxes::Letter letter = boxes.peek(box);
      state.set(letter.state);
      tag.set(letter.tag);
    });
    nearest.set(trailingZeros(k.ballot(tag.get() == kPrefix)));
    return nearest.get() < trailingZeros(k.ballot(tag.get() == Mailboxes::kEmpty));
  });
  const Vars prefix(k.shuffle(Shuffle::Lane, state.get(), nearest.get()));
  k.loop(k.u32(0), nearest.get(), 1, [&](Value step) {
    const Values total = k.shuffle(Shuffle::Lane, state.get(), nearest.get() - 1 - step);
    prefix.set(monoid.combine(prefix.get(), total));
  });
  return prefix.get();
}

}  // namespace

Scanned lookBack(GpuEmitter& k, const Monoid& monoid, const Mailboxes& boxes, Value tile, const Values& tileTotal) {
  const Value member = (tile & (kGroup - 1)).to(Scalar::U32);
  const Value firstTile = tile & -kGroup;
  const Value postsForGroup = (k.lane() == 0) & (member == kGroup - 1);
  k.when((k.lane() == 0) & !postsForGroup, [&] { boxes.post(tile, kTotal, tileTotal); });

  const Scanned group = scanGroup(k, monoid, boxes, firstTile, member, tileTotal);
  k.when(postsForGroup, [&] { boxes.post(tile, kTotal, group.total); });
  const Values beforeGroup = foldEarlierGroups(k, monoid, boxes, firstTile);
  const auto through = [&] { return monoid.combine(beforeGroup, group.total); };
  k.when(postsForGroup, [&] { boxes.post(tile, kPrefix, through()); });
  return {monoid.combine(beforeGroup, group.before), through()};
}

}  // namespace pipec::codegen
