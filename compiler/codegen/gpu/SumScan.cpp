#include "compiler/codegen/gpu/SumScan.h"

#include <bit>
#include <ranges>
#include <utility>

#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {
namespace {

Value leadingZeros(Value word) { return compute(ir::Op::LeadingZeros, word.type, {word}); }

/// Some positions end on `last` by their own arithmetic, and must end on `end`. `total` is the result for the first few
/// of them, whose own total is `within`.
Value closeSeam(Value total, Value within, Value last, Value end) {
  return select((min(last, end) <= total) & (total <= max(last, end)) & (within != 0), end, total);
}

}  // namespace

SumScan::SumScan(GpuEmitter& k, const Evaluator& scope, const ir::Stmt& scan, Span& span, bool keepsTotals)
    : k_(k),
      scan_(scan),
      combine_(*scan.as<ir::Combine>()),
      span_(span),
      narrow_(scope, {&scan}),
      wide_(productOf(scope, {&scan})),
      keepsTotals_(keepsTotals),
      restarts_(combine_.sums[0] == ir::SumField::Head),
      nothing_(totalOf(wide_.identity)),
      openItems_(k.u32(0)) {}

SumScan::Part SumScan::joined(const Part& left, const Part& right) const {
  return {left.hasHead | right.hasHead, select(right.hasHead, right.total, left.total + right.total)};
}

Values SumScan::stateOf(const Part& part) const {
  return narrow_.widen(restarts_ ? Values{part.hasHead, part.total} : Values{part.total});
}

std::vector<SumScan::Part> SumScan::scanRun(int stripe) const {
  std::vector<Part> parts;
  for (const auto& [values, active] : span_.stripe(stripe)) {
    const Value counts = active & values[combine_.guard];
    parts.push_back({restarts_ ? counts & values[combine_.items[0]] : k_.boolean(false),
                     select(counts, totalOf(values[combine_.items]), nothing_)});
  }
  for (size_t half = 1; half < parts.size(); half *= 2) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if ((i & half) != 0) parts[i] = joined(parts[(i & -half) - 1], parts[i]);
    }
  }
  return parts;
}

/// `earlierStripes` are in groups of falling powers of two. Gives the stripe's own total.
SumScan::Part SumScan::scanStripe(int stripe, const std::vector<Part>& earlierStripes) {
  const std::vector<Part> run = scanRun(stripe);
  const Value heads = restarts_ ? k_.ballot(run.back().hasHead) : k_.u32(0);
  const Value earlierHeads = heads & earlierLanes(k_);
  // A lane takes in a half for each bit of its number, until it has reached a head.
  const Value nearestHead = k_.u32(kWarpSize - 1) - leadingZeros(earlierHeads);
  const Value halves = restarts_ ? k_.lane() & (k_.u32(~0U) >> leadingZeros(nearestHead ^ k_.lane())) : k_.lane();

  // These hold for the items before the run's first head.
  Values totals;
  for (const Part& part : run) totals.push_back(part.total);
  const auto takeIn = [&](Value wanted, Value left) {
    for (Value& total : totals) total = select(wanted, left + total, total);
  };
  const auto totalAt = [&](size_t i) { return select(run[i].hasHead, run[i].total, totals[i]); };
  for (uint32_t half = 1; half < kWarpSize; half *= 2)
    takeIn((halves & half) != 0, k_.shuffle(Shuffle::Middle, {totalAt(run.size() - 1)}, k_.u32(half))[0]);
  const Part own{heads != 0, k_.shuffle(Shuffle::Lane, {totalAt(run.size() - 1)}, k_.u32(kWarpSize - 1))[0]};

  Value isOpen = restarts_ ? earlierHeads == 0 : k_.boolean(true);
  for (const Part& stripes : earlierStripes | std::views::reverse) {
    takeIn(isOpen, stripes.total);
    isOpen = isOpen & !stripes.hasHead;
  }
  if (!keepsTotals_) return own;
  // Otherwise these additions would move past the look-back, and their many operands would be held through it.
  const Scalar word = nothing_.type == Scalar::F32 ? Scalar::U32 : Scalar::U64;
  Value open = k_.u32(0);
  for (size_t i = 0; i < run.size(); ++i) {
    totals_.push_back(k_.opaque(totalAt(i).as(word)).as(nothing_.type));
    open = select(run[i].hasHead, open, static_cast<int64_t>(i + 1));
  }
  if (restarts_) openItems_ = k_.opaque(openItems_ + select(isOpen, open, 0));
  return own;
}

Values SumScan::scan(const Values& before) {
  std::vector<Part> groups;
  const auto absorb = [&](Part part, size_t count) {
    for (; count > 0; --count, groups.pop_back()) part = joined(groups.back(), part);
    return part;
  };
  for (int stripe = 0; stripe < span_.stripes(); ++stripe) {
    const Part group = absorb(scanStripe(stripe, groups), std::countr_one(static_cast<unsigned>(stripe)));
    groups.push_back(group);
  }
  whole_ = absorb({k_.boolean(false), nothing_}, groups.size());
  before_ = before;
  return after_ = wide_.combine(before, stateOf(whole_));
}

/// With the excess of `start` taken off, the last result nearly always is `end` as it stands.
Values SumScan::totalsBetween(Value start, Value excess, Value end) const {
  const Vars parts(join({start, excess}, totals_));
  const auto after = [&](Value within) { return start + (within - excess); };
  const Value last = after(whole_.total);
  k_.rarely((!whole_.hasHead) & (last != end), [&] {
    Values finished = {nothing_, k_.constant(excess.type, 0)};
    for (const Value within : totals_) finished.push_back(closeSeam(after(within), within, last, end));
    parts.set(finished);
  });
  const Values current = parts.get();
  Values totals;
  for (const auto [i, within] : llvm::enumerate(llvm::drop_begin(current, 2))) {
    const Value continued = current[0] + (within - current[1]);
    totals.push_back(restarts_ ? select(openItems_ > static_cast<int64_t>(i), continued, within) : continued);
  }
  return totals;
}

void SumScan::resume(const SpanPlace& place, bool bindsBefore) const {
  const auto global = [&](const Values& inTile) { return wide_.combine(place.beforeTile, inTile); };
  const auto totalAt = [&](const Values& inTile) {
    return closeSeam(totalOf(global(inTile)), totalOf(inTile), totalOf(global(place.ofTile)),
                     totalOf(place.throughTile));
  };
  const Values startInTile = wide_.combine(place.beforeInTile, before_);
  const Values exact = global(startInTile);
  const Value start = totalAt(startInTile);
  const size_t field = restarts_ ? 1 : 0;
  Value excess = (start.to(Scalar::F64) - exact[field]).to(start.type);
  if (field + 1 < exact.size()) excess = excess + exact.back();
  excess = select(start - excess == start, excess, 0);
  const Values totals = totalsBetween(start, excess, totalAt(wide_.combine(place.beforeInTile, after_)));

  const auto stateAt = [&](size_t i) {
    return stateOf({restarts_ ? exact[0] | (openItems_ <= static_cast<int64_t>(i)) : Value{}, totals[i]});
  };
  const size_t run = span_.stripe(0).size();
  Values stripeBefore = stateOf({exact[0], start});  // The last lane's counts.
  for (const auto [i, item] : llvm::enumerate(span_.items())) {
    Values before = stateAt(i == 0 ? 0 : i - 1);
    if (bindsBefore && i % run == 0) {
      const Values last = stateAt(i + run - 1);
      const Values handedOn =
          select(k_.lane() == kWarpSize - 1, narrow_.from(std::exchange(stripeBefore, last)), narrow_.from(last));
      before = narrow_.widen(k_.shuffle(Shuffle::Lane, handedOn, (k_.lane() - 1) % kWarpSize));
    }
    bindRunning(item.values, scan_, before, stateAt(i));
  }
}

}  // namespace pipec::codegen
