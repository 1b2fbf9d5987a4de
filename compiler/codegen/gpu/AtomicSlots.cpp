#include "compiler/codegen/gpu/AtomicSlots.h"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

constexpr uint32_t kNoOwner = UINT32_MAX;
/// 2^32 over the golden ratio, which spreads any even series of slots over the high bits.
constexpr int64_t kSpreader = 0x9E3779B1;

}  // namespace

AtomicSlots::Table::Table(const Evaluator& scope, const ir::Stmt& stmt)
    : slots(scope, stmt),
      op(ir::simpleOperator(scope.module(), slots.node).value_or(ir::Op::Add)),
      identity(scope[slots.node.identity[0]]),
      counts(op == ir::Op::Add && isInteger(identity.type) && scope.module().constantOf(slots.node.items[0]) == 1),
      isHalved(op == ir::Op::Add && isInteger(identity.type) && !counts && bytesOf(identity.type) == 8) {}

Values AtomicSlots::Table::blank() const {
  return isHalved ? toHalfWords({identity}) : Values{counts ? identity.to(Scalar::U32) : identity};
}

void AtomicSlots::Table::add(Value cell, Value item) const {
  Emitter& k = *cell.k;
  if ((op == ir::Op::Min || op == ir::Op::Max) && bytesOf(item.type) == 8) {
    // Shared memory has only a loop for this, and few items are a new extreme.
    const Value held = k.load(cells.fields[0] + cell, Access::Shared);
    return k.rarely(op == ir::Op::Min ? item < held : item > held, [&] { k.atomic(op, cells.fields[0] + cell, item); });
  }
  if (!isHalved) {
    k.atomic(op, cells.fields[0] + cell, item.to(cells.fields[0].item));
    return;
  }
  const Values halves = toHalfWords({item});
  const Value low = k.atomic(op, cells.fields[0] + cell, halves[0]);
  const Value high = halves[1] + (low + halves[0] < low).to(Scalar::U32);
  k.when(high != 0, [&] { k.atomic(op, cells.fields[1] + cell, high); });
}

Value AtomicSlots::Table::get(Value cell) const {
  return isHalved ? fromHalfWords({identity}, cells.get(cell))[0] : cells.get(cell)[0].to(identity.type);
}

void AtomicSlots::Table::addToResult(Value slot, Value item) const {
  slot.k->atomic(op, slots.result.fields[0] + slot, item);
}

AtomicSlots::AtomicSlots(GpuEmitter& k, const Evaluator& scope, const ir::Block& accumulates, int64_t maxBytes,
                         int64_t sharers, Value positions, const Tuning& tuning)
    : k_(k) {
  int64_t cellBytes = 0;
  for (const ir::Stmt* stmt : accumulates) {
    for (const Value field : tables_.emplace_back(scope, *stmt).blank()) cellBytes += bytesOf(field.type);
  }
  const Slots& first = tables_[0].slots;
  count_ = first.count;
  for (const Table& table : tables_) count_ = min(count_, table.slots.count);

  const int64_t spares = tables_.size() == 1 ? kWarpSize : 0;
  const int64_t roomy = tuning.leastAtomicSlots * cellBytes;
  const int64_t wanted = std::max(roomy <= 2 * tuning.atomicTableBytes ? roomy : 0, tuning.atomicTableBytes / sharers);
  const int64_t room = std::min(wanted, maxBytes / sharers) / cellBytes;
  const int64_t mostCount = first.constantCount.value_or(INT64_MAX);
  const int64_t capacity = mostCount > room ? room : std::min(room, mostCount * kWarpSize);
  for (Table& table : tables_) table.cells = k.sharedTable(table.blank(), capacity + spares);
  spare_ = k.lane() + capacity;

  const Value cellsSuffice = std::ranges::any_of(tables_, &Table::counts) ? positions <= UINT32_MAX : k.boolean(true);
  fits_ = capacity == 0 || first.constantCount > room ? k.boolean(false) : (count_ <= capacity) & cellsSuffice;
  const Value count = first.constantCount ? k.i64(mostCount) : count_;
  copies_ = k.u32(1);
  for (uint32_t copies = 2; copies <= kWarpSize; copies *= 2)
    copies_ = select(count <= capacity / copies, k.u32(copies), copies_);
  if (mostCount > room && tables_.size() == 1 && tables_[0].counts)
    narrow_.emplace(k, first, tables_[0].cells.fields[0], room, !fits_);

  Value used = select(fits_, count_.to(Scalar::U32) * copies_, 0);
  if (mostCount > room && room >= 4) {
    ownerBits_ = std::min<int>(static_cast<int>(tuning.cachedSlotBits), std::bit_width<uint64_t>(room / 4));
    // Such cells take up to half of a table, and their owners follow.
    owners_ = (tables_[0].cells.fields[0] + (int64_t{1} << ownerBits_)).as(Scalar::U32);
    hasOwners_ = !(narrow_ ? fits_ | narrow_->inUse() : fits_) & cellsSuffice & (count_ < kNoOwner);
    used = select(hasOwners_, k.u32(1U << ownerBits_), used);
    k.loop(k.thread(), select(hasOwners_, used, 0), k.threads(),
           [&](Value cell) { k.store(owners_ + cell, k.u32(kNoOwner)); });
  }
  k.loop(k.thread(), used, k.threads(), [&](Value cell) {
    for (const Table& table : tables_) table.cells.set(cell, table.blank());
  });
}

void AtomicSlots::add(Span::Items items) const {
  const auto toTables = [&] {
    for (const Span::Item& item : items) addToTables(item);
  };
  const auto toResults = [&] {
    for (const Span::Item& item : items) addToResults(item);
  };
  k_.branch(fits_, toTables,
            [&] { narrow_ ? k_.branch(narrow_->inUse(), [&] { narrow_->add(items); }, toResults) : toResults(); });
}

void AtomicSlots::addToTables(const Span::Item& item) const {
  const Slots& first = tables_[0].slots;
  const Value index = item.values[first.node.index];
  // The tables have all the slots that were asked for, and a constant number lets some of these tests fold away.
  const Value hasSlot = item.active & isWithin(index, first.constantCount ? k_.i64(*first.constantCount) : count_);
  const Value cell = (index.to(Scalar::U32) * copies_) + (k_.lane() & (copies_ - 1));
  const Value isTaken = hasSlot & item.values[first.node.guard];
  if (tables_.size() == 1) return tables_[0].add(select(isTaken, cell, spare_), item.values[first.node.items[0]]);
  k_.when(hasSlot, [&] { forEachTaker(item, [&](const Table& table, Value own) { table.add(cell, own); }); });
}

void AtomicSlots::forEachTaker(const Span::Item& item, const std::function<void(const Table&, Value)>& add) const {
  std::map<ir::Value, std::vector<const Table*>> byGuard;
  for (const Table& table : tables_) byGuard[table.slots.node.guard].push_back(&table);
  for (const auto& [guard, tables] : byGuard) {
    k_.when(item.values[guard], [&] {
      for (const Table* table : tables) add(*table, item.values[table->slots.node.items[0]]);
    });
  }
}

void AtomicSlots::addToResults(const Span::Item& item) const {
  const Value index = item.values[tables_[0].slots.node.index];
  const auto toResults = [&] {
    forEachTaker(item, [&](const Table& table, Value own) { table.addToResult(index, own); });
  };
  Value isTaken = k_.boolean(false);
  for (const Table& table : tables_) isTaken = isTaken | item.values[table.slots.node.guard];
  k_.when(item.active & isTaken & isWithin(index, count_), [&] {
    if (ownerBits_ == 0) return toResults();
    const Value slot = index.to(Scalar::U32);
    const Value cell = (slot * kSpreader) >> (32 - ownerBits_);
    const Var owns(k_.boolean(false));
    k_.when(hasOwners_, [&] {
      const Value owner = k_.compareAndSwap(owners_ + cell, k_.u32(kNoOwner), slot);
      owns.set((owner == kNoOwner) | (owner == slot));
    });
    k_.branch(
        owns.get(), [&] { forEachTaker(item, [&](const Table& table, Value own) { table.add(cell, own); }); },
        toResults);
  });
}

/// Where the slots do not fit, each has one copy.
void AtomicSlots::flushCells(Value number, Value slot) const {
  Values identities;
  for (const Table& table : tables_) identities.push_back(table.identity);
  const Vars totals(identities);
  const Value copies = select(fits_, copies_, 1);
  k_.loop(k_.u32(0), copies, 1, [&](Value turn) {
    // Each lane starts at another copy, and so in another bank.
    const Value cell = (number * copies) + ((turn + number) & (copies - 1));
    Values joined = totals.get();
    for (auto [table, total] : llvm::zip_equal(tables_, joined))
      total = compute(table.op, total.type, {total, table.get(cell)});
    totals.set(joined);
  });
  const Values all = totals.get();
  for (size_t i = 0; i < all.size(); ++i)
    k_.when(toWord(all[i]) != toWord(identities[i]), [&] { tables_[i].addToResult(slot, all[i]); });
}

void AtomicSlots::flush() const {
  if (narrow_) narrow_->flush();
  const Value owned = ownerBits_ == 0 ? k_.u32(0) : select(hasOwners_, k_.u32(1U << ownerBits_), 0);
  k_.loop(k_.thread(), select(fits_, count_.to(Scalar::U32), owned), k_.threads(), [&](Value number) {
    const Var slot(number);
    if (ownerBits_ > 0) k_.when(hasOwners_, [&] { slot.set(k_.load(owners_ + number)); });
    k_.when(slot.get() != kNoOwner, [&] { flushCells(number, slot.get()); });
  });
}

}  // namespace pipec::codegen
