#include "compiler/codegen/gpu/AtomicSlots.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {

AtomicSlots::AtomicSlots(GpuEmitter& k, const Evaluator& scope, const ir::Stmt& stmt, int64_t maxBytes, Value positions)
    : k_(k), slots_(scope, stmt), op_(ir::simpleOperator(scope.module(), slots_.node).value_or(ir::Op::Add)) {
  const Value identity = scope[slots_.node.identity[0]];
  counts_ = op_ == ir::Op::Add && isInteger(identity.type) && scope.module().constantOf(slots_.node.items[0]) == 1;
  const Scalar type = counts_ ? Scalar::U32 : identity.type;
  const int64_t room = maxBytes / bytesOf(type);
  int64_t capacity = room;
  bool mayNarrow = counts_;
  if (const auto count = slots_.constantCount) {
    capacity = *count > room ? 0 : std::min(room, *count * kWarpSize);
    mayNarrow &= *count > room && *count <= room * Tuning::kMostCountersPerWord;
  }

  table_ = k.sharedArray(type, (mayNarrow ? room : capacity) + kWarpSize);
  spare_ = k.lane() + capacity;
  usesTable_ = capacity == 0 ? k.boolean(false) : slots_.count <= capacity;
  if (counts_ && capacity > 0) usesTable_ = usesTable_ & (positions <= UINT32_MAX);
  const Value count = slots_.constantCount ? k.i64(*slots_.constantCount) : slots_.count;
  copies_ = k.u32(1);
  for (uint32_t copies = 2; copies <= kWarpSize; copies *= 2)
    copies_ = select(count <= capacity / copies, k.u32(copies), copies_);
  k.when(usesTable_, [&] {
    k.loop(k.thread(), count.to(Scalar::U32) * copies_, k.threads(),
           [&](Value cell) { k.store(table_ + cell, identity.to(type)); });
  });
  if (mayNarrow) narrow_.emplace(k, slots_, table_, room, !usesTable_);
}

void AtomicSlots::add(Span::Items items) const {
  const auto toTable = [&] {
    // The table has all the slots that were asked for, and a constant number lets some of these tests fold away.
    const Value count = slots_.constantCount ? k_.i64(*slots_.constantCount) : slots_.count;
    for (const auto& [values, active] : items) {
      const Value index = values[slots_.node.index];
      const Value cell = (index.to(Scalar::U32) * copies_) + (k_.lane() & (copies_ - 1));
      const Value isTaken = active & values[slots_.node.guard] & isWithin(index, count);
      addToTable(table_ + select(isTaken, cell, spare_), values[slots_.node.items[0]].to(table_.item));
    }
  };
  const auto toResult = [&] {
    for (const Span::Item& item : items) {
      const Evaluator& values = item.values;
      k_.when(item.active & slots_.takes(values), [&] {
        k_.atomic(op_, slots_.result.fields[0] + values[slots_.node.index], values[slots_.node.items[0]]);
      });
    }
  };
  k_.branch(usesTable_, toTable,
            [&] { narrow_ ? k_.branch(narrow_->inUse(), [&] { narrow_->add(items); }, toResult) : toResult(); });
}

void AtomicSlots::addToTable(Pointer cell, Value item) const {
  if (op_ != ir::Op::Add || !isInteger(item.type) || bytesOf(item.type) < 8) {
    k_.atomic(op_, cell, item);
    return;
  }
  // Shared memory adds 64 bits only by a retry loop, but two halves with a carry come to the same in the end.
  const Values halves = toHalfWords({item});
  const Value low = k_.atomic(op_, cell.as(Scalar::U32), halves[0]);
  const Value high = halves[1] + (low + halves[0] < low).to(Scalar::U32);
  k_.when(high != 0, [&] { k_.atomic(op_, cell.as(Scalar::U32) + 1, high); });
}

void AtomicSlots::flush() const {
  if (narrow_) narrow_->flush();
  const Value identity = slots_.scope[slots_.node.identity[0]];
  k_.when(usesTable_, [&] {
    k_.loop(k_.thread(), slots_.count.to(Scalar::U32), k_.threads(), [&](Value slot) {
      const Var total(identity);
      k_.loop(k_.u32(0), copies_, 1, [&](Value turn) {
        // Each lane starts at another copy, and so in another bank.
        const Value copy = k_.load(table_ + ((slot * copies_) + ((turn + slot) & (copies_ - 1))));
        total.set(compute(op_, identity.type, {total.get(), copy.to(identity.type)}));
      });
      k_.when(toWord(total.get()) != toWord(identity),
              [&] { k_.atomic(op_, slots_.result.fields[0] + slot, total.get()); });
    });
  });
}

}  // namespace pipec::codegen
