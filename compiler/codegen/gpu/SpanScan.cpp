#include "compiler/codegen/gpu/SpanScan.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {

Values SpanScan::scan(Values total) {
  const ir::Block& scans = schedule_.scanned[phases_.size()];
  const Monoid monoid = productOf(scope_, scans, Scalar::U32);
  Phase& phase = phases_.emplace_back();
  phase.scans = scans;
  for (int row = 0; row < span_.rows(); ++row) {
    Values run = monoid.identity;
    for (const Span::Item& item : span_.row(row)) run = monoid.combine(run, itemsOf(item, scans, monoid));
    const Scanned lanes = warpScan(k_, monoid, run);
    phase.beforeRun.push_back(splitStates(scans, monoid.combine(total, lanes.before)));
    total = monoid.combine(total, lanes.total);
  }
  phase.ofSpan = splitStates(scans, total);
  packFlags(schedule_.held[phases_.size() - 1]);
  return total;
}

/// Has the `bool`s among the values wait out the look-back as bits of a word. Left alone, each would keep a register,
/// and so would everything that was computed from it for the scan and is needed again.
void SpanScan::packFlags(const ir::Values& values) {
  constexpr size_t kBits = 32;
  for (const ir::Value flag : values) {
    if (scope_.module().scalarOf(flag) != Scalar::Bool || knownTruth(span_.items()[0].values[flag])) continue;
    for (size_t first = 0; first < span_.items().size(); first += kBits) {
      const std::span<Span::Item> items = span_.items().subspan(first, std::min(kBits, span_.items().size() - first));
      Value word = k_.u32(0);
      for (uint32_t bit = 0; bit < items.size(); ++bit)
        word = select(items[bit].values[flag], word | (1U << bit), word);
      word = k_.opaque(word);
      for (uint32_t bit = 0; bit < items.size(); ++bit) items[bit].values.bind(flag, (word & (1U << bit)) != 0);
    }
  }
}

void SpanScan::setPrefix(const Values& beforeSpan) {
  phases_.back().beforeSpan = splitStates(phases_.back().scans, beforeSpan);
}

void SpanScan::compute() {
  computeEach([](const Span::Item&) {});
}

void SpanScan::computeEach(const std::function<void(const Span::Item&)>& then) {
  for (int row = 0; row < span_.rows(); ++row) {
    if (!phases_.empty()) resume(phases_.back(), row);
    for (Span::Item& item : span_.row(row)) {
      span_.compute(item, static_cast<int>(phases_.size()));
      then(item);
    }
  }
}

void SpanScan::commit(const Totals& totals, bool staged) {
  const int phase = static_cast<int>(phases_.size());
  computeEach([&](const Span::Item& item) { totals.add(item, phase); });
  for (const ir::Stmt* stmt : schedule_.body.body) {
    const auto* store = stmt->as<ir::Store>();
    if (!store || schedule_.phases.phaseOf.at(stmt) != phase) continue;
    const ir::Stmt* count = staged ? countBehind(*store) : nullptr;
    count ? pack(*store, scope_.column(stmt->results[0]), count) : span_.store(*stmt);
  }
  if (phases_.size() == schedule_.scanned.size()) totals.accumulate(span_);
}

/// What the item adds to each scan: an identity where the guard fails.
Values SpanScan::itemsOf(const Span::Item& item, const ir::Block& scans, const Monoid& monoid) const {
  const States identities = splitStates(scans, monoid.identity);
  Values joined;
  for (const ir::Stmt* stmt : scans) {
    const ir::Combine& combine = *stmt->as<ir::Combine>();
    const Values& identity = identities.at(stmt);
    const Value guard = item.active & item.values[combine.guard];
    joined = join(joined, select(guard, convertLike(item.values[combine.items], identity), identity));
  }
  return joined;
}

/// Binds the running states of a run's items.
void SpanScan::resume(const Phase& phase, int row) {
  for (const ir::Stmt* stmt : phase.scans) {
    const Monoid monoid = productOf(scope_, {stmt}, Scalar::U32);
    const Values& beforeSpan = phase.beforeSpan.at(stmt);
    const bool counts = ir::isCount(scope_.module(), *stmt->as<ir::Combine>());
    const auto global = [&](const Values& state) {
      return counts ? Values{beforeSpan[0] + state[0].to(Scalar::I64)} : state;
    };
    Values state = phase.beforeRun[row].at(stmt);
    if (!counts) state = monoid.combine(beforeSpan, state);
    for (Span::Item& item : span_.row(row)) {
      const Values before = state;
      state = monoid.combine(before, itemsOf(item, {stmt}, monoid));
      bindRunning(item.values, *stmt, global(before), global(state));
      if (counts) ranks_[stmt].push_back(before[0]);
    }
  }
}

/// The count, if the store packs exactly the items that one counts.
const ir::Stmt* SpanScan::countBehind(const ir::Store& store) const {
  const ir::Stmt* count = scope_.module().definitionOf(store.index);
  const bool packs =
      ranks_.contains(count) && store.index == count->results[0] && store.guard == count->as<ir::Combine>()->guard;
  return packs ? count : nullptr;
}

/// The items that a warp keeps are neighbours in the result, so it gathers them in shared memory and writes whole
/// lines.
void SpanScan::pack(const ir::Store& store, const Column& column, const ir::Stmt* count) {
  const Phase& phase = phases_[schedule_.phases.phaseOf.at(count)];
  const Value first = phase.beforeSpan.at(count)[0];
  const Value kept = max(min(phase.ofSpan.at(count)[0].to(Scalar::I64), column.capacity - first), 0).to(Scalar::U32);
  const Pointer staged = staging().as(column.items.item);
  k_.when(kept > 0, [&] {
    auto rank = ranks_.at(count).begin();
    for (const Span::Item& item : span_.items()) {
      const Pointer place = staged + *rank++;
      k_.when(item.values[store.guard], [&] { k_.store(place, item.values[store.item]); });
    }
    k_.syncWarp();
    const Pointer out = column.items + first;
    k_.loop(k_.lane(), kept, kWarpSize, [&](Value i) { k_.store(out + i, k_.load(staged + i)); });
    k_.syncWarp();
  });
}

/// The warp's own room for a span of the widest column. Its address must be valid in every later `pack`.
Pointer SpanScan::staging() {
  if (staging_.raw) return staging_;
  int64_t bytes = 0;
  for (const ir::Stmt* stmt : schedule_.body.body) {
    if (stmt->is<ir::Store>())
      bytes = std::max(bytes, schedule_.spanItems() * bytesOf(scope_.module().scalarOf(stmt->results[0])));
  }
  return staging_ = k_.sharedArray(Scalar::U8, bytes * k_.warps()) + (k_.warp() * bytes);
}

}  // namespace pipec::codegen
