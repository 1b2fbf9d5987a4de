// Blocks stay resident and claim tiles from a counter, not by their own numbers: a block may wait only for tiles that
// a running block has claimed. A tile stays in registers while each phase's scans look back together.
#include <algorithm>

#include "compiler/codegen/gpu/LookBack.h"
#include "compiler/codegen/gpu/Passes.h"
#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

/// Where one phase's scans stand, for one thread. Within a warp's span, counts are `u32`s.
struct Prefixes {
  ir::Block scans;
  States beforeSpan;
  std::vector<States> beforeRun;  ///< By row, from the start of the span.
  States ofSpan;
};

class Tile {
 public:
  Tile(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals, Value number,
       Value start)
      : k_(k),
        scope_(prologue.scope),
        schedule_(schedule),
        totals_(totals),
        number_(number),
        span_(k, prologue, schedule, start, schedule.rows, isInterior(prologue, schedule, start)) {}

  /// Runs a phase's statements, given the scans of the phase before.
  void run(int phase) {
    for (int row = 0; row < span_.rows(); ++row) {
      if (phase > 0) resume(prefixes_.back(), row);
      for (Span::Item& item : span_.row(row)) {
        span_.compute(item, phase);
        totals_.add(item, phase);
      }
    }
    for (const ir::Stmt* stmt : schedule_.body.body) {
      if (stmt->is<ir::Store>() && schedule_.phases.phaseOf.at(stmt) == phase) store(*stmt);
    }
  }

  /// Scans a phase's `Combine`s across the tile and all tiles before it. Ends with a barrier.
  void scan(size_t phase, const Mailboxes& boxes, Value isLastTile) {
    Prefixes& prefixes = prefixes_.emplace_back();
    const ir::Block& scans = prefixes.scans = schedule_.scanned[phase];
    const Monoid narrow = productOf(scope_, scans, Scalar::U32);
    const Monoid wide = productOf(scope_, scans);

    Values ofSpan = narrow.identity;
    for (int row = 0; row < span_.rows(); ++row) {
      Values run = narrow.identity;
      for (const Span::Item& item : span_.row(row)) run = narrow.combine(run, itemsOf(item, scans, narrow));
      const Scanned lanes = warpScan(k_, narrow, run);
      prefixes.beforeRun.push_back(splitStates(scans, narrow.combine(ofSpan, lanes.before)));
      ofSpan = narrow.combine(ofSpan, lanes.total);
    }
    prefixes.ofSpan = splitStates(scans, ofSpan);

    const Scanned warps = scanWarps(k_, narrow, ofSpan);
    const Table beforeTile = k_.sharedTable(wide.identity, 1);
    k_.when(k_.warp() == 0, [&] {
      const Values total = convertLike(warps.total, wide.identity);
      const Values before = lookBack(k_, wide, boxes, number_, total);
      k_.when(k_.lane() == 0, [&] {
        beforeTile.set(0, before);
        k_.when(isLastTile, [&] { totals_.keepScanned(phase, wide.combine(before, total)); });
      });
    });
    k_.barrier();
    prefixes.beforeSpan = splitStates(scans, wide.combine(beforeTile.get(0), convertLike(warps.before, wide.identity)));
  }

 private:
  /// What the item adds to each scan: an identity where the guard fails.
  Values itemsOf(const Span::Item& item, const ir::Block& scans, const Monoid& monoid) const {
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
  void resume(const Prefixes& prefixes, int row) {
    for (const ir::Stmt* stmt : prefixes.scans) {
      const Monoid monoid = productOf(scope_, {stmt}, Scalar::U32);
      const Values& beforeSpan = prefixes.beforeSpan.at(stmt);
      const bool counts = ir::isCount(scope_.module(), *stmt->as<ir::Combine>());
      const auto global = [&](const Values& state) {
        return counts ? Values{beforeSpan[0] + state[0].to(Scalar::I64)} : state;
      };
      Values state = prefixes.beforeRun[row].at(stmt);
      if (!counts) state = monoid.combine(beforeSpan, state);
      for (Span::Item& item : span_.row(row)) {
        const Values before = state;
        state = monoid.combine(before, itemsOf(item, {stmt}, monoid));
        bindRunning(item.values, *stmt, global(before), global(state));
        if (counts) ranks_[stmt].push_back(before[0]);
      }
    }
  }

  void store(const ir::Stmt& stmt) {
    const ir::Store& node = *stmt.as<ir::Store>();
    const ir::Stmt* count = scope_.module().definitionOf(node.index);
    const bool packs =
        ranks_.contains(count) && node.index == count->results[0] && node.guard == count->as<ir::Combine>()->guard;
    packs && !node.into ? pack(node, scope_.column(stmt.results[0]), count) : span_.store(stmt);
  }

  /// The items that a warp keeps are neighbours in the result, so it gathers them in shared memory and writes whole
  /// lines.
  void pack(const ir::Store& node, const Column& column, const ir::Stmt* count) {
    const Prefixes& prefixes = prefixes_[schedule_.phases.phaseOf.at(count)];
    const Value first = prefixes.beforeSpan.at(count)[0];
    const Value kept =
        max(min(prefixes.ofSpan.at(count)[0].to(Scalar::I64), column.capacity - first), 0).to(Scalar::U32);
    const Pointer staged = staging().as(column.items.item);
    k_.when(kept > 0, [&] {
      auto rank = ranks_.at(count).begin();
      for (const Span::Item& item : span_.items()) {
        const Pointer place = staged + *rank++;
        k_.when(item.active & item.values[node.guard], [&] { k_.store(place, item.values[node.item]); });
      }
      k_.syncWarp();
      const Pointer out = column.items + first;
      k_.loop(k_.lane(), kept, kWarpSize, [&](Value i) { k_.store(out + i, k_.load(staged + i)); });
      k_.syncWarp();
    });
  }

  /// The warp's own room for a span of the widest column.
  Pointer staging() {
    if (staging_.raw) return staging_;
    int64_t bytes = 0;
    for (const ir::Stmt* stmt : schedule_.body.body) {
      if (stmt->is<ir::Store>())
        bytes = std::max(bytes, schedule_.spanItems() * bytesOf(scope_.module().scalarOf(stmt->results[0])));
    }
    return staging_ = k_.sharedArray(Scalar::U8, bytes * k_.warps()) + (k_.warp() * bytes);
  }

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  const Totals& totals_;
  Value number_;
  Span span_;
  std::vector<Prefixes> prefixes_;
  /// Of each count, by item: how many earlier positions of the span it has counted.
  std::map<const ir::Stmt*, Values> ranks_;
  Pointer staging_;
};

}  // namespace

int64_t emitScanningPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals) {
  std::vector<Values> states;
  int64_t wordsPerTile = 0;
  for (const ir::Block& scans : schedule.scanned)
    wordsPerTile += halfWordsOf(states.emplace_back(productOf(prologue.scope, scans).identity));

  // The first share of the zeroed memory holds the counter, and the others the tiles' mailboxes.
  const Pointer counter = k.globalArray(Scalar::U64, argumentOf(k, plan::Kernel::kZeroed));
  const Var ticket(k.i64(0));
  const auto claim = [&] {
    k.when(k.thread() == 0,
           [&] { ticket.set(k.atomic(ir::Op::Add, counter, k.constant(Scalar::U64, 1)).as(Scalar::I64)); });
  };
  const Value tiles = max(groupsOf(prologue.length, schedule.tileItems()), 1);

  claim();
  k.repeat([&] {
    const Value number = fromFirstThread(k, Scalar::I64, [&] { return ticket.get(); });
    k.when(number < tiles, [&] {
      const Value start = ((number * k.warps()) + k.warp().to(Scalar::I64)) * schedule.spanItems();
      Tile tile(k, prologue, schedule, totals, number, start);
      Pointer boxes = counter + wordsPerTile;
      for (int phase = 0; phase < std::ssize(states); ++phase) {
        tile.run(phase);
        tile.scan(phase, Mailboxes(boxes, wordsPerTile, states[phase]), number == tiles - 1);
        boxes = boxes + halfWordsOf(states[phase]);
      }
      // No sooner, or later tiles would wait for this one's look-back; no later, so that the stores hide its latency.
      claim();
      tile.run(static_cast<int>(states.size()));
    });
    return number < tiles;
  });
  return wordsPerTile;
}

}  // namespace pipec::codegen
