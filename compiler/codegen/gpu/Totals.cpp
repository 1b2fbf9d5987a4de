#include "compiler/codegen/gpu/Totals.h"

#include <algorithm>

namespace pipec::codegen {
namespace {

/// Room in shared memory for the totals of warps, and for single words.
constexpr int64_t kSmallArraysBytes = 8 << 10;

ir::Block concatenate(ir::Block first, const ir::Block& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t fieldsOf(const ir::Block& combines) {
  int64_t fields = 0;
  for (const ir::Stmt* stmt : combines) fields += std::ssize(stmt->as<ir::Combine>()->initial);
  return fields;
}

}  // namespace

// A block's share of scratch memory holds its totals and then its pool. The share after the last holds the scans'
// totals.
Totals::Totals(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Tuning& tuning,
               int64_t sharedBytes)
    : k_(k),
      scope_(prologue.scope),
      schedule_(schedule),
      reductions_(concatenate(schedule.unordered, schedule.ordered)),
      warpSlots_(k, scope_, schedule.body),
      words_(std::max(fieldsOf(reductions_), firstFieldOf(schedule.scanned.size()))),
      scratch_(k.globalArray(Scalar::U64, argumentOf(k, plan::Kernel::kScratch))),
      partials_(scratch_, scratchWordsPerBlock()) {
  for (const ir::Stmt* stmt : reductions_)
    own_.try_emplace(stmt, scope_, *stmt, scope_[stmt->as<ir::Combine>()->initial]);

  // A block that claims tiles may get any number of them.
  const Value positions =
      schedule.scanned.empty() ? (prologue.length / k.blocks()) + schedule.tileItems() : prologue.length;
  const std::vector<ir::Block> atomics = bySlot(accumulatesOf(scope_.module(), schedule.body, true));
  // These tables are the only use of shared memory that a pass can do without, so they get what the others leave.
  const int64_t left =
      sharedBytes - k.sharedBytes() - (schedule.tileItems() * schedule.stagedBytes) - kSmallArraysBytes;
  for (const ir::Block& set : atomics)
    atomicSlots_.emplace_back(k, scope_, set, std::max<int64_t>(left, 0), std::ssize(atomics), positions, tuning);
  if (schedule.accumulates) k.barrier();
}

int64_t Totals::firstFieldOf(size_t phase) const {
  int64_t fields = 0;
  for (size_t earlier = 0; earlier < phase; ++earlier) fields += fieldsOf(schedule_.scanned[earlier]);
  return fields;
}

void Totals::add(const Span::Item& item, int phase) const {
  for (const ir::Stmt* stmt : schedule_.unordered) {
    if (schedule_.phases.phaseOf.at(stmt) == phase) own_.at(stmt).advance(item.values, item.active);
  }
}

Value Totals::haveChanged() const {
  Value all = k_.boolean(true);
  for (const ir::Stmt* stmt : reductions_)
    all = all & (k_.ballot(own_.at(stmt).get()[0] != scope_[stmt->as<ir::Combine>()->initial[0]]) != 0);
  return all;
}

void Totals::addInOrder(Span& span) const {
  for (const ir::Stmt* stmt : schedule_.ordered) {
    const Monoid monoid = productOf(scope_, {stmt});
    for (int stripe = 0; stripe < span.stripes(); ++stripe) {
      Values run = monoid.identity;
      for (const Span::Item& item : span.stripe(stripe))
        run = advance(scope_, *stmt->as<ir::Combine>(), run, item.values, item.active);
      const Values total = warpReduce(k_, monoid, run);
      // Only the first lane keeps it, so that a reduction over all threads counts it once.
      const Vars& own = own_.at(stmt).flushed();
      own.set(monoid.combine(own.get(), select(k_.lane() == 0, total, monoid.identity)));
    }
  }
}

void Totals::accumulate(Span::Items items) const {
  for (const AtomicSlots& slots : atomicSlots_) slots.add(items);
  warpSlots_.add(items);
}

void Totals::flushSlots() const {
  k_.barrier();
  for (const AtomicSlots& slots : atomicSlots_) slots.flush();
  const auto poolOf = [&](Value block) { return scratch_ + ((block * scratchWordsPerBlock()) + words_); };
  warpSlots_.flush(poolOf, k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kZeroed)));
}

void Totals::keepScanned(size_t phase, const Values& totals) const {
  partials_.put(k_.blocks(), firstFieldOf(phase), totals);
}

Values Totals::blockTotal(const Monoid& monoid, const Values& own) const {
  return scanWarps(k_, monoid, warpReduce(k_, monoid, own)).total;
}

void Totals::finish(const plan::Kernel& kernel) const {
  if (schedule_.accumulates) flushSlots();
  if (!kernel.hasEpilogue()) return;
  const Monoid monoid = productOf(scope_, reductions_);
  Values own;
  for (const ir::Stmt* stmt : reductions_) own = join(own, own_.at(stmt).flushed().get());
  // Its barrier also puts every thread's stores before the arrival.
  const Values ofBlock = blockTotal(monoid, own);
  const Value last = fromFirstThread(k_, Scalar::Bool, [&] {
    partials_.put(k_.block(), 0, ofBlock);
    return arrive(k_, slotOf(k_, kernel.arrivals), k_.blocks());
  });

  k_.when(last, [&] {
    const Value share = groupsOf(k_.blocks(), k_.threads());
    const Value first = k_.thread().to(Scalar::I64) * share;
    const Vars folded(monoid.identity);
    k_.loop(first, min(first + share, k_.blocks()), 1, [&](Value block) {
      const auto stored = [&] { return partials_.get(block, 0, own); };
      folded.set(monoid.combine(folded.get(), k_.choose(k_.blocks() > 1, stored, [&] { return ofBlock; })));
    });
    States totals = splitStates(reductions_, blockTotal(monoid, folded.get()));
    k_.when(k_.thread() == 0, [&] {
      for (size_t phase = 0; phase < schedule_.scanned.size(); ++phase) {
        const ir::Block& scans = schedule_.scanned[phase];
        totals.merge(
            splitStates(scans, partials_.get(k_.blocks(), firstFieldOf(phase), productOf(scope_, scans).identity)));
      }
      runEpilogue(k_, scope_.module(), kernel, totals);
    });
  });
}

}  // namespace pipec::codegen
