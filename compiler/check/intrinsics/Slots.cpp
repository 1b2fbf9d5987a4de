#include "compiler/check/intrinsics/Slots.h"

#include <limits>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/SlotTotals.h"

namespace pipec::checker {
namespace {

ir::Contribution contributionAt(Context& cx, const Array& targets, ir::Value position, ir::Values items) {
  const ir::Values target = cx.builder.at(targets.columns, position);
  return {target[0], target[1], std::move(items)};
}

ir::Values storeInto(Context& cx, const ir::Values& buffers, ir::Value slots, const ir::Contribution& write) {
  ir::Values written;
  for (size_t i = 0; i < buffers.size(); ++i) {
    written.push_back(
        cx.builder.emit(ir::Store{write.index, write.items[i], write.guard, buffers[i], false, slots})[0]);
  }
  return written;
}

}  // namespace

Value accumulate(Context& cx, const Combiner& combiner, const Array& targets, ir::Value count) {
  const auto contribute = [&](ir::Value position) {
    return contributionAt(cx, targets, position, combiner.leavesAt(cx, position));
  };
  return Array{Type::arrayOf(combiner.state), count,
               ir::accumulate(cx.builder, targets.length, count, combiner.start, combiner.region, contribute,
                              cx.options.fastMath)};
}

int64_t maxSlots(const Context& cx, const Combiner& combiner) {
  return ir::maxSlots(cx.module, combiner.region, cx.options.fastMath).value_or(std::numeric_limits<int64_t>::max());
}

Value accumulateAtomically(Context& cx, const Combiner& combiner, const Array& targets, ir::Value count) {
  ir::Builder& b = cx.builder;
  const std::vector<ir::SlotTotal> totals = ir::slotTotalsOf(cx.module, combiner.region).value();
  const ir::SlotSweep sweep = [&](ir::Extent extent, const auto& finish) {
    return ir::passOver(b, targets.length, extent, [&](ir::Value position) {
      ir::Contribution own = contributionAt(cx, targets, position, combiner.leavesAt(cx, position));
      for (auto [item, total] : llvm::zip_equal(own.items, totals)) item = b.cast(total.type, item);
      return finish({own.index, own.items, ir::Values(totals.size(), own.guard)});
    });
  };
  const ir::Values columns = ir::totalBySlot(b, totals, targets.length, count, sweep);
  const auto withInit = [&](ir::Value slot) {
    ir::Values own = b.at(columns, slot);
    // An empty slot keeps an `init` of -0.0.
    for (auto [value, total] : llvm::zip_equal(own, totals)) {
      const ir::Value identity = cx.module.constant(total.type, ir::identityOf(total.op, total.type).value());
      if (total.op == ir::Op::Add) value = b.select(b.compute(ir::Op::Eq, {value, identity}), identity, value);
    }
    return ir::resultOf(b, combiner.start, {b.boolean(true), own}, combiner.region);
  };
  return Array{Type::arrayOf(combiner.state), count, b.map(count, withInit)};
}

bool hasAtomics(const Context& cx, const Combiner& combiner) {
  return ir::slotTotalsOf(cx.module, combiner.region).has_value();
}

Value scatter(Context& cx, const Array& dest, const Array& targets, const Array& items) {
  ir::Builder& b = cx.builder;
  const ir::Values before = b.materialize(dest.columns, dest.length);
  ir::Values after = b.pass(targets.length, [&](ir::Value position) {
    return storeInto(cx, before, dest.length, contributionAt(cx, targets, position, b.at(items.columns, position)));
  });
  return Array{Type::arrayOf(dest.type.item()), dest.length, std::move(after)};
}

Value filterAtMost(Context& cx, const Array& items, const Value& keep, ir::Value room) {
  ir::Builder& b = cx.builder;
  const Type item = settled(items.type.item());
  const ir::Values blank = b.materialize(makeView(cx, room, [&](ir::Value) { return zeroOf(cx, item); }).columns, room);
  const auto nested = cx.inside(Construct::Callback);
  ir::Values buffers = b.pass(items.length, [&](ir::Value position) {
    const Value own = itemAt(cx, items, position);
    const ir::Value kept = requireBool(cx, call(cx, keep, {cx.typed(position), own}));
    const ir::States count = ir::count(b, kept);
    return ir::join(storeInto(cx, blank, room, {kept, count.before[0], flatten(own)}), count.total);
  });
  const ir::Value total = buffers.back();
  buffers.pop_back();
  return Fields{{Array{Type::arrayOf(item), b.compute(ir::Op::Min, {total, room}), buffers}, cx.typed(total)}};
}

}  // namespace pipec::checker
