#include "compiler/codegen/gpu/SpanScan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {

Values SpanScan::scan(const Values& total) {
  for (const ir::Value value : schedule_.held[phases_.size()]) {
    if (scope_.module().scalarOf(value) == Scalar::Bool) flags_.pack(value);
  }
  const ir::Block& scans = schedule_.scanned[phases_.size()];
  Phase& phase = phases_.emplace_back(Phase{scans, std::vector<States>(span_.stripes()), {}, {}});
  const States totals = splitStates(scans, total);
  ir::Block others;
  for (const ir::Stmt* stmt : scans) {
    if (ir::isCount(scope_.module(), *stmt->as<ir::Combine>())) {
      scanCount(phase, *stmt, totals.at(stmt)[0]);
    } else if (sumsFloats(stmt)) {
      SumScan sum(k_, scope_, *stmt, span_, llvm::is_contained(schedule_.phases.scans, stmt));
      phase.ofSpan[stmt] = sum.scan(totals.at(stmt));
      phase.sums.emplace(stmt, std::move(sum));
    } else {
      others.push_back(stmt);
    }
  }
  if (!others.empty()) scanOthers(phase, others, joinStates(others, totals));
  return joinStates(scans, phase.ofSpan);
}

/// A stripe's counts need few bits, so one scan of a word serves several stripes.
void SpanScan::scanCount(Phase& phase, const ir::Stmt& count, Value total) {
  if (span_.items().size() == 1) {
    const Value votes = k_.ballot(flags_.inRun(count.as<ir::Combine>()->guard, 0) != 0);
    phase.beforeRun[0][&count] = {total + popcount(votes & ((k_.u32(1) << k_.lane()) - 1))};
    phase.ofSpan[&count] = {total + popcount(votes)};
    return;
  }
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint32_t>(kWarpSize * schedule_.run)));
  const auto together = static_cast<int>(Flags::kBits / bits);
  for (int first = 0; first < span_.stripes(); first += together) {
    const int stripes = std::min(together, span_.stripes() - first);
    Value own = k_.u32(0);
    for (int i = 0; i < stripes; ++i)
      own = own + (popcount(flags_.inRun(count.as<ir::Combine>()->guard, first + i)) << (int64_t{i} * bits));
    const Value through = warpInclusiveScan(k_, sumOf(k_, Scalar::U32), {own})[0];
    const Value all = k_.shuffle(Shuffle::Lane, {through}, k_.u32(kWarpSize - 1))[0];
    for (int i = 0; i < stripes; ++i) {
      const auto field = [&](Value word) { return (word >> (int64_t{i} * bits)) & ((1 << bits) - 1); };
      phase.beforeRun[first + i][&count] = {total + field(through - own)};
      total = total + field(all);
    }
  }
  phase.ofSpan[&count] = {total};
}

void SpanScan::scanOthers(Phase& phase, const ir::Block& scans, Values total) {
  const Monoid monoid = productOf(scope_, scans);
  for (int stripe = 0; stripe < span_.stripes(); ++stripe) {
    Values run = monoid.identity;
    for (const Span::Item& item : span_.stripe(stripe)) run = monoid.combine(run, itemsOf(item, scans, monoid));
    const Scanned lanes = warpScan(k_, monoid, run);
    phase.beforeRun[stripe].merge(splitStates(scans, monoid.combine(total, lanes.before)));
    total = monoid.combine(total, lanes.total);
  }
  phase.ofSpan.merge(splitStates(scans, total));
}

void SpanScan::setPlace(const SpanPlace& place) {
  Phase& phase = phases_.back();
  const Monoid monoid = productOf(scope_, phase.scans);
  phase.beforeSpan =
      splitStates(phase.scans, monoid.combine(place.beforeTile, convertLike(place.beforeInTile, monoid.identity)));
  for (const ir::Stmt* stmt : llvm::make_filter_range(phase.scans, sumsFloats)) {
    if (!llvm::is_contained(schedule_.phases.scans, stmt)) continue;
    const auto own = [&](const Values& joined) { return splitStates(phase.scans, joined).at(stmt); };
    const ir::Values before = ir::statesOf(stmt->results).before;
    const auto readsBefore = [&](const ir::Stmt* user) {
      return std::ranges::find_first_of(user->inputs, before) != user->inputs.end();
    };
    phase.sums.at(stmt).resume(
        {own(place.beforeTile), own(place.throughTile), own(place.ofTile), own(place.beforeInTile)},
        std::ranges::any_of(schedule_.body.body, readsBefore));
  }
}

void SpanScan::compute() {
  for (int stripe = 0; stripe < span_.stripes(); ++stripe) computeStripe(stripe, [](const Span::Item&) {});
}

void SpanScan::computeStripe(int stripe, const std::function<void(const Span::Item&)>& then) {
  if (!phases_.empty()) resume(phases_.back(), stripe);
  for (Span::Item& item : span_.stripe(stripe)) {
    span_.compute(item, static_cast<int>(phases_.size()));
    then(item);
  }
}

void SpanScan::commit(const Totals& totals) {
  const int phase = static_cast<int>(phases_.size());
  const auto inPhase = [&](const ir::Stmt* stmt) { return schedule_.phases.phaseOf.at(stmt) == phase; };
  ir::Block stores = schedule_.body.body;
  std::erase_if(stores, [&](const ir::Stmt* stmt) { return !stmt->is<ir::Store>() || !inPhase(stmt); });

  // The first group is staged as its stripes are computed, which spares their registers.
  std::function<void(int)> prepare = [&](int stripe) {
    computeStripe(stripe, [&](const Span::Item& item) { totals.add(item, phase); });
  };
  for (const Schedule::Packed& group : schedule_.packed) {
    if (!staging_.raw || !inPhase(group.stores[0])) continue;
    pack(group, std::exchange(prepare, [](int) {}));
    for (const ir::Stmt* stmt : group.stores) std::erase(stores, stmt);
  }
  for (int stripe = 0; stripe < span_.stripes(); ++stripe) prepare(stripe);
  for (const ir::Stmt* stmt : stores) span_.store(*stmt);
  if (phases_.size() == schedule_.scanned.size()) totals.accumulate(span_.items());
}

void SpanScan::pack(const Schedule::Packed& group, const std::function<void(int)>& prepare) {
  const Phase& phase = phases_[schedule_.phases.phaseOf.at(group.count)];
  const Packer packer(k_, scope_, schedule_, group.stores, staging_);
  for (int stripe = 0; stripe < span_.stripes(); ++stripe) {
    prepare(stripe);
    k_.when(flags_.inRun(group.count->as<ir::Combine>()->guard, stripe) != 0,
            [&] { packer.stage(span_.stripe(stripe), phase.beforeRun[stripe].at(group.count)[0]); });
  }
  packer.flush(phase.beforeSpan.at(group.count)[0], phase.ofSpan.at(group.count)[0]);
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
void SpanScan::resume(const Phase& phase, int stripe) {
  for (const ir::Stmt* stmt : phase.scans) {
    if (sumsFloats(stmt)) continue;
    const Monoid monoid = productOf(scope_, {stmt}, Scalar::U32);
    const Values& beforeSpan = phase.beforeSpan.at(stmt);
    const bool counts = ir::isCount(scope_.module(), *stmt->as<ir::Combine>());
    const auto global = [&](const Values& state) {
      return counts ? Values{beforeSpan[0] + state[0].to(Scalar::I64)} : state;
    };
    Values state = phase.beforeRun[stripe].at(stmt);
    if (!counts) state = monoid.combine(beforeSpan, state);
    for (Span::Item& item : span_.stripe(stripe)) {
      const Values before = state;
      state = monoid.combine(before, itemsOf(item, {stmt}, monoid));
      // Lanes leave an operator's loops at different times. Unless they meet here, an H100 can store a wrong state.
      if (stmt->effects.loops || stmt->effects.passes) k_.syncWarp();
      bindRunning(item.values, *stmt, global(before), global(state));
    }
  }
}

}  // namespace pipec::codegen
