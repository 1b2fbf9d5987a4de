#include "compiler/passes/groups/KeySlots.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/SlotTotals.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/groups/OptionalCode.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

Value slotsWorthHaving(Builder& b, Value items) {
  const Value counted = b.compute(Op::Min, {items, b.integer(tuning::kMostKeySlots / tuning::kSlotsPerItem)});
  const Value slots = b.compute(Op::Mul, {counted, b.integer(tuning::kSlotsPerItem)});
  return b.compute(Op::Max, {slots, b.integer(tuning::kLeastKeySlots)});
}

}  // namespace

bool hasDigits(const Module& module, const GroupBy& grouping) {
  const auto isDigit = [](Type column) { return column.rank == 1 && !isFloat(column.scalar); };
  return !grouping.keys.results.empty() && std::ranges::all_of(module.typesOf(grouping.keys.results), isDigit);
}

KeySlots::KeySlots(Builder& builder, const GroupBy& grouping, std::optional<int64_t> mostSlots)
    : b_(builder), items_(builder, grouping), isDirect_(builder.boolean(false)) {
  if (hasDigits(b_.module(), grouping))
    findRanges(grouping, mostSlots ? b_.integer(*mostSlots) : slotsWorthHaving(b_, mostItems()));

  const GroupBy stored = items_.stored(b_.negation(isDirect_));
  const Region noHashing;
  OptionalCode hashing(b_, stored.hashed ? *stored.hashed : noHashing);
  OptionalCode sorting(b_, stored.sorted);
  const auto bySorting = [&] {
    const Value none = b_.module().zero(Type::buffer(Scalar::I64));
    const Value groups = sorting.run(stored.array)[0];
    return join(Found{b_.boolean(false), b_.integer(0), groups, none, none, none}.leaves(), sorting.stored());
  };
  const auto byHashing = [&] {
    const HashedSlots slots(b_, stored.array, hashing.run(stored.array));
    const Value areFew = mostSlots ? b_.compute(Op::Le, {slots.groups, b_.integer(*mostSlots)}) : b_.boolean(true);
    const Values found = b_.branch(
        b_.compute(Op::And, {slots.serves, areFew}),
        [&] { return join(findGroups(slots).leaves(), sorting.nothingStored()); }, bySorting);
    return join(found, hashing.stored());
  };
  const Values results = b_.branch(
      isDirect_, [&] { return join(join(findGroups().leaves(), sorting.nothingStored()), hashing.nothingStored()); },
      [&] { return stored.hashed ? byHashing() : bySorting(); });

  found_ = {stored.hashed ? results[0] : isDirect_, results[1], results[2], results[3], results[4], results[5]};
  llvm::ArrayRef<Value> rest = llvm::ArrayRef(results).drop_front(found_.leaves().size());
  const Groups sorted = groupsOf(stored, sorting.resume(rest, fit()));
  if (stored.hashed) hashed_.emplace(b_, stored.array, hashing.resume(rest, isDirect_));
  makeViews(sorted);
}

/// Keys that can be hashed are often scattered, which a sample shows without a read of them all.
void KeySlots::findRanges(const GroupBy& grouping, Value mostSlots) {
  const Value mayFit = grouping.hashed ? measure(grouping, {.isSample = true}, mostSlots) : Value{};
  const Value fits = measure(grouping, {.condition = mayFit}, mostSlots);
  isDirect_ = mayFit ? b_.compute(Op::And, {mayFit, fits}) : fits;
}

/// All that follows the pass is arithmetic that the host can do.
Value KeySlots::measure(const GroupBy& grouping, Extent extent, Value mostSlots) {
  const Values& keys = grouping.keys.results;
  const Module& module = b_.module();
  const Values ends = items_.visit(extent, [&](const Values& key, const Values& /*item*/) {
    Values totals;
    for (const Value field : key) {
      const Scalar type = module.scalarOf(field) == Scalar::Bool ? Scalar::U8 : module.scalarOf(field);
      for (const Op op : {Op::Min, Op::Max}) totals.push_back(combineBy(b_, op, b_.cast(type, field)).total[0]);
    }
    return totals;
  });
  const Value tooMany = b_.compute(Op::Add, {mostSlots, b_.integer(1)});
  digits_.clear();
  directSlots_ = b_.integer(1);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Value least = b_.cast(Scalar::I64, ends[2 * i]);
    const Value gap = b_.compute(Op::Sub, {b_.cast(Scalar::I64, ends[(2 * i) + 1]), least});
    const Value isNarrow = b_.compute(Op::Lt, {b_.cast(Scalar::U64, gap), b_.cast(Scalar::U64, tooMany)});
    const Value span = b_.select(isNarrow, b_.compute(Op::Add, {gap, b_.integer(1)}), tooMany);
    digits_.push_back({module.scalarOf(keys[i]), least, span});
    directSlots_ = b_.compute(Op::Min, {b_.compute(Op::Mul, {directSlots_, span}), tooMany});
  }
  return b_.compute(Op::Lt, {directSlots_, tooMany});
}

/// In 32 bits, which hold any slot that fits, and which a GPU multiplies at once.
Value KeySlots::slotFor(const Values& key) const {
  const auto low = [&](Value value) { return b_.cast(Scalar::U32, value); };
  Value slot;
  for (size_t i = 0; i < digits_.size(); ++i) {
    const Value digit = b_.compute(Op::Sub, {low(key[i]), low(digits_[i].least)});
    slot = slot ? b_.compute(Op::Add, {b_.compute(Op::Mul, {slot, low(digits_[i].span)}), digit}) : digit;
  }
  return b_.cast(Scalar::I64, slot);
}

Values KeySlots::keyIn(Value slot) const {
  Values key(digits_.size());
  for (size_t i = digits_.size(); i-- > 0;) {
    const auto& [type, least, span] = digits_[i];
    key[i] = b_.cast(type, b_.compute(Op::Add, {least, i == 0 ? slot : b_.compute(Op::Mod, {slot, span})}));
    slot = b_.compute(Op::FloorDiv, {slot, span});
  }
  return key;
}

Values KeySlots::overDigits(Extent extent, const ItemCode& fill) const {
  return items_.visit(extent, [&](const Values& key, const Values& item) { return fill(slotFor(key), item); });
}

Values KeySlots::eitherWay(const std::function<Values()>& direct, const std::function<Values()>& hashed) const {
  return hashed_ ? b_.branch(isDirect_, direct, hashed) : direct();
}

Values KeySlots::overItems(Extent extent, const ItemCode& fill) const {
  return eitherWay([&] { return overDigits(extent, fill); }, [&] { return hashed_->overItems(extent, fill); });
}

Value KeySlots::countItems(Value slots, const std::function<Values(Extent, const ItemCode&)>& visit) const {
  const SlotSweep sweep = [&](Extent extent, const auto& finish) {
    return visit(extent,
                 [&](Value slot, const Values&) { return finish({slot, {b_.integer(1)}, {b_.boolean(true)}}); });
  };
  return totalBySlot(b_, {{Op::Add, Scalar::I64}}, mostItems(), slots, sweep)[0];
}

KeySlots::Found KeySlots::findGroups() const {
  const Value lengths = countItems(directSlots_, std::bind_front(&KeySlots::overDigits, this));
  const Values groups = b_.pass(directSlots_, [&](Value slot) {
    const Value isUsed = b_.compute(Op::Lt, {b_.integer(0), b_.at(lengths, slot)});
    const States used = ir::count(b_, isUsed);
    const Values slots = b_.emit(Store{used.before[0], slot, isUsed});
    return join(join(used.total, slots), b_.store(slot, used.before));
  });
  return {b_.boolean(true), directSlots_, groups[0], groups[1], groups[2], lengths};
}

KeySlots::Found KeySlots::findGroups(const HashedSlots& slots) const {
  const Value slotOfGroup = b_.materialize({slots.slotOfGroup}, slots.groups)[0];
  const Value lengths = countItems(slots.slots, std::bind_front(&HashedSlots::overItems, &slots));
  return {b_.boolean(true), slots.slots, slots.groups, slotOfGroup, slots.groupOfSlot, lengths};
}

void KeySlots::makeViews(const Groups& sorted) {
  const Value groups = found_.groups;
  const auto withRows = [&](const Values& heads) {
    return Groups{groups, {heads.begin(), heads.end() - 1}, heads.back(), sorted.rows};
  };
  const Values tabled = b_.map(groups, [&](Value group) {
    const Value slot = slotOf(group);
    const Values key = eitherWay([&] { return keyIn(slot); }, [&] { return b_.at(hashed_->keys, group); });
    return join(key, {b_.at(found_.lengthOfSlot, slot)});
  });
  const Values either = b_.map(groups, [&](Value group) {
    return b_.branch(
        fit(), [&] { return b_.at(tabled, group); }, [&] { return b_.at(join(sorted.keys, {sorted.lengths}), group); });
  });
  views_ = {withRows(tabled), sorted, withRows(either)};
}

}  // namespace pipec::passes::groups
