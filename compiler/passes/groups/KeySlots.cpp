#include "compiler/passes/groups/KeySlots.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/ir/SlotTotals.h"
#include "compiler/ir/Tuning.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

/// The code that sorts, in two parts, since a view cannot leave a branch.
class SortCode : public Rewriter {
 public:
  SortCode(Builder& builder, const GroupBy& grouping) : Rewriter(builder), grouping_(grouping), code_(grouping.sorted) {
    for (const Stmt* stmt : code_.body) {
      if (!stmt->is<Map>()) stored_ = join(std::move(stored_), stmt->results);
    }
  }

  /// Gives the number of groups, and then the scalars and buffers that the views may need.
  Values sort() {
    const Value groups = apply(code_, grouping_.array)[0];
    return join({groups}, mapped(stored_));
  }
  Values nothingStored() const { return m_.zerosLike(stored_); }

  /// The views are empty where the sort `isSkipped`, so that storing one runs no checks on items that do not exist.
  Groups views(const Values& stored, Value isSkipped) {
    bind(stored_, stored);
    for (const Stmt* stmt : code_.body) {
      if (!stmt->is<Map>()) continue;
      Map map = std::get<Map>(copy(*stmt));
      map.length = b_.select(isSkipped, b_.integer(0), map.length);
      bind(stmt->results, b_.emit(std::move(map)));
    }
    return groupsOf(grouping_, mapped(code_.results));
  }

 private:
  const GroupBy& grouping_;
  const Region& code_;
  Values stored_;
};

Value slotsWorthHaving(Builder& b, Value items) {
  const Value counted = b.compute(Op::Min, {items, b.integer(tuning::kMostKeySlots / tuning::kSlotsPerItem)});
  const Value slots = b.compute(Op::Mul, {counted, b.integer(tuning::kSlotsPerItem)});
  return b.compute(Op::Max, {slots, b.integer(tuning::kLeastKeySlots)});
}

}  // namespace

KeySlots::KeySlots(Builder& builder, const GroupBy& grouping, std::optional<int64_t> mostSlots)
    : b_(builder), items_(builder, grouping) {
  Module& module = b_.module();
  findRanges(grouping, mostSlots ? b_.integer(*mostSlots) : slotsWorthHaving(b_, mostItems()));

  const GroupBy stored = items_.stored(b_.negation(fit_));
  SortCode code(b_, stored);
  const Values noTables(3, module.zero(Type::buffer(Scalar::I64)));
  const Values found = b_.branch(
      fit_, [&] { return join(findGroups(), code.nothingStored()); },
      [&] {
        Values sorted = code.sort();
        sorted.insert(sorted.begin() + 1, noTables.begin(), noTables.end());
        return sorted;
      });
  slotOfGroup_ = found[1];
  groupOfSlot_ = found[2];
  makeViews(code.views({found.begin() + 4, found.end()}, fit_), found[0], found[3]);
}

/// All that follows the pass is arithmetic that the host can do.
void KeySlots::findRanges(const GroupBy& grouping, Value mostSlots) {
  const Values& keys = grouping.keys.results;
  const Module& module = b_.module();
  const Values ends = items_.visit({}, [&](const Values& key, const Values& /*item*/) {
    Values totals;
    for (const Value field : key) {
      const Scalar type = module.scalarOf(field) == Scalar::Bool ? Scalar::U8 : module.scalarOf(field);
      for (const Op op : {Op::Min, Op::Max}) totals.push_back(combineBy(b_, op, b_.cast(type, field)).total[0]);
    }
    return totals;
  });
  const Value tooMany = b_.compute(Op::Add, {mostSlots, b_.integer(1)});
  count_ = b_.integer(1);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Value least = b_.cast(Scalar::I64, ends[2 * i]);
    const Value gap = b_.compute(Op::Sub, {b_.cast(Scalar::I64, ends[(2 * i) + 1]), least});
    const Value isNarrow = b_.compute(Op::Lt, {b_.cast(Scalar::U64, gap), b_.cast(Scalar::U64, tooMany)});
    const Value span = b_.select(isNarrow, b_.compute(Op::Add, {gap, b_.integer(1)}), tooMany);
    digits_.push_back({module.scalarOf(keys[i]), least, span});
    count_ = b_.compute(Op::Min, {b_.compute(Op::Mul, {count_, span}), tooMany});
  }
  fit_ = b_.compute(Op::Lt, {count_, tooMany});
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

Values KeySlots::overItems(Extent extent, const ItemCode& fill) const {
  return items_.visit(extent, [&](const Values& key, const Values& item) { return fill(slotFor(key), item); });
}

Values KeySlots::findGroups() const {
  const SlotSweep countItems = [&](Extent extent, const auto& finish) {
    return overItems(extent,
                     [&](Value slot, const Values&) { return finish({slot, {b_.integer(1)}, {b_.boolean(true)}}); });
  };
  const Values lengths = totalBySlot(b_, {{Op::Add, Scalar::I64}}, mostItems(), count_, countItems);
  const Values groups = b_.pass(count_, [&](Value slot) {
    const Value isUsed = b_.compute(Op::Lt, {b_.integer(0), b_.at(lengths[0], slot)});
    const States used = ir::count(b_, isUsed);
    const Values slots = b_.emit(Store{used.before[0], slot, isUsed});
    return join(join(used.total, slots), b_.store(slot, used.before));
  });
  return join(groups, lengths);
}

void KeySlots::makeViews(const Groups& sorted, Value groups, Value lengthOfSlot) {
  const auto withRows = [&](const Values& heads) {
    return Groups{groups, {heads.begin(), heads.end() - 1}, heads.back(), sorted.rows};
  };
  const Values tabled = b_.map(groups, [&](Value group) {
    const Value slot = slotOf(group);
    return join(keyIn(slot), b_.at(Values{lengthOfSlot}, slot));
  });
  const Values either = b_.map(groups, [&](Value group) {
    return b_.branch(
        fit_, [&] { return b_.at(tabled, group); }, [&] { return b_.at(join(sorted.keys, {sorted.lengths}), group); });
  });
  views_ = {withRows(tabled), sorted, withRows(either)};
}

}  // namespace pipec::passes::groups
