#include "compiler/codegen/team/Team.h"

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {
namespace {

/// Tags are never zero, and leave room for a flag beside them.
constexpr int64_t kTags = 0xffff;

Pointer zeroedWords(GpuEmitter& k) { return k.globalArray(Scalar::U64, argumentOf(k, plan::Kernel::kZeroed)); }

}  // namespace

Team::Team(GpuEmitter& k, const plan::TeamChoice<plan::Argument>& arguments, const Limits& limits)
    : k_(k),
      limits_(limits),
      cells_(k.sharedArray(Scalar::U64, limits.stateFields * Tuning::kMostCrew)),
      letters_(k.u32(0)) {
  const auto choice = arguments.map([&](plan::Argument word) { return argumentOf(k, word).to(Scalar::U32); });
  laneBits_ = choice.laneBits;
  lanes_ = k.u32(1) << laneBits_;
  warps_ = limits.hasWarps ? choice.warps : k.u32(1);
  crew_ = limits.hasCrew ? choice.crew : k.u32(1);
  items_ = choice.items;
  // A crew is of blocks that started one after another, so only the last to start can be waiting for its members.
  const auto inCrew = [&] {
    const auto draw = [&] { return k.atomic(ir::Op::Add, zeroedWords(k).as(Scalar::U32), k.u32(1)); };
    const Value ticket = limits.stateFields > 0 ? fromFirstThread(k, Scalar::U32, draw) : k.block().to(Scalar::U32);
    return Values{ticket / crew_, ticket % crew_};
  };
  const Values numbers =
      k.choose(crew_ > 1, inCrew, [&] { return Values{k.block().to(Scalar::U32) + choice.launched, k.u32(0)}; });
  seat_ = numbers[1];
  firstBlock_ = numbers[0] * crew_;
  place_ = select(warps_ > 1, k.u32(0), k.thread() >> laneBits_).to(Scalar::I64);
  number_ = (numbers[0].to(Scalar::I64) * choice.teams.to(Scalar::I64)) + place_;
}

void Team::meet() const {
  k_.branch(warps_ > 1, [&] { k_.barrier(); }, [&] { k_.syncWarp(); });
}

FieldArrays Team::cellsLike(const Values& state) const {
  FieldArrays cells;
  for (const Value field : state)
    cells.fields.push_back((cells_ + (std::ssize(cells.fields) * Tuning::kMostCrew)).as(field.type));
  return cells;
}

/// Has `read` see the state of each of the block's warps, if the team has several.
void Team::amongWarps(const Values& own, const std::function<void(const FieldArrays&)>& read) const {
  k_.when(warps_ > 1, [&] {
    const FieldArrays cells = cellsLike(own);
    k_.when(k_.lane() == 0, [&] { cells.set(k_.warp(), own); });
    k_.barrier();
    read(cells);
    k_.barrier();
  });
}

/// The same for the blocks of a crew.
void Team::amongBlocks(const Values& own, const std::function<void(const FieldArrays&)>& read) const {
  k_.when(crew_ > 1, [&] {
    const Value number = letters_.get();
    letters_.set(number + 1);
    const Value tag = (number % kTags) + 1;
    const Mailboxes boxes(zeroedWords(k_) + 1 + ((number % kTurns) * wordsPerBox()), wordsPerBlock(), own);
    k_.when(k_.thread() == 0, [&] { boxes.post((firstBlock_ + seat_).to(Scalar::I64), tag, own); });
    const FieldArrays cells = cellsLike(own);
    const Value seat = min(k_.thread(), crew_ - 1);
    k_.when(k_.warp() * kWarpSize < crew_, [&] {
      pollUntil(k_, [&] {
        const Mailboxes::Letter letter = boxes.peek((firstBlock_ + seat).to(Scalar::I64));
        k_.when(seat == k_.thread(), [&] { cells.set(seat, letter.state); });
        return k_.ballot(letter.tag != tag) == 0;
      });
    });
    k_.barrier();
    read(cells);
    k_.barrier();
  });
}

/// Partners in a tree put each other's states on different sides, which shows in any total that rounds.
Values Team::agreed(const Values& total, Value lanes, bool isExact) const {
  return isExact ? total : k_.shuffle(Shuffle::Lane, total, k_.lane() & (lanes * -1));
}

Values Team::totalOfLanes(const Monoid& monoid, const Values& own, bool isExact) const {
  const auto tree = [&] { return agreed(teamReduce(k_, monoid, own, lanes_), lanes_, isExact); };
  if (monoid.costly) return tree();
  return k_.choose(
      lanes_ == kWarpSize, [&] { return agreed(warpReduce(k_, monoid, own), k_.u32(kWarpSize), isExact); }, tree);
}

Values Team::treeOf(const Monoid& monoid, const FieldArrays& cells, Value count, bool isExact) const {
  const Value bits = k_.u32(kWarpSize) - compute(ir::Op::LeadingZeros, Scalar::U32, {min(count, kWarpSize) - 1});
  const Value lanes = k_.u32(1) << bits;
  const Vars own(monoid.identity);
  plainLoop(groupsOf(count, kWarpSize), [&](Value layer) {
    const Value cell = (layer * kWarpSize) + (k_.lane() & (lanes - 1));
    k_.when(cell < count, [&] { own.set(monoid.combine(own.get(), cells.get(cell))); });
  });
  return agreed(teamReduce(k_, monoid, own.get(), lanes), lanes, isExact);
}

Values Team::totalOfParts(const Monoid& monoid, const Values& own, bool isExact) const {
  const Vars total(own);
  amongWarps(own, [&](const FieldArrays& cells) { total.set(treeOf(monoid, cells, warps_, isExact)); });
  amongBlocks(total.get(), [&](const FieldArrays& cells) { total.set(treeOf(monoid, cells, crew_, isExact)); });
  return total.get();
}

/// Goes on from `before`, leaves there what precedes the `own` cell, and gives the total.
Values Team::fold(const Monoid& monoid, const FieldArrays& cells, Value count, Value own, const Vars& before) const {
  const Vars total(before.get());
  plainLoop(count, [&](Value cell) {
    before.set(select(cell == own, total.get(), before.get()));
    total.set(monoid.combine(total.get(), cells.get(cell)));
  });
  return total.get();
}

RoundPrefix Team::prefixOf(const Monoid& monoid, const Values& carry, const Values& own) const {
  const Vars inner(monoid.identity), outer(carry), ofBlock(own);
  amongWarps(own, [&](const FieldArrays& cells) { ofBlock.set(fold(monoid, cells, warps_, k_.warp(), inner)); });
  const Vars total(monoid.combine(carry, ofBlock.get()));
  amongBlocks(ofBlock.get(), [&](const FieldArrays& cells) { total.set(fold(monoid, cells, crew_, seat_, outer)); });
  return {outer.get(), inner.get(), total.get()};
}

}  // namespace pipec::codegen
