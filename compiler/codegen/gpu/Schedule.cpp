#include "compiler/codegen/gpu/Schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kVectorBytes = 16;
/// Up to this constant length, a pass is all latency, and unrolling it would only slow the compiler.
constexpr Word kShortLength = 1 << 12;

/// What one position of the pass needs.
struct Footprint {
  int64_t loadedBytes = 0;
  int64_t heldBytes = 0;   ///< Scanned or stored.
  int64_t widestStep = 0;  ///< In bytes, between neighbouring positions of a stream or a dense store.
};

Footprint footprintOf(const ir::Module& module, const Schedule& schedule) {
  Footprint footprint;
  for (const Stream& stream : schedule.interior.streams) {
    const int64_t bytes = bytesOf(module.scalarOf(stream.buffer));
    const int64_t step = std::abs(stream.step) * bytes;
    footprint.loadedBytes += std::min(step, std::max(kVectorBytes, std::ssize(stream.resultsByOffset) * bytes));
    footprint.widestStep = std::max(footprint.widestStep, step);
  }
  int64_t stored = 0;
  for (const ir::Stmt* stmt : schedule.body.body) {
    const auto* store = stmt->as<ir::Store>();
    if (!store) continue;
    const int64_t bytes = bytesOf(module.scalarOf(store->item));
    if (schedule.isDense(*store)) footprint.widestStep = std::max(footprint.widestStep, bytes);
    stored = std::max(stored, bytes);
  }
  for (const ir::Block& scans : schedule.scanned) {
    for (const ir::Stmt* stmt : scans) {
      const ir::Combine& combine = *stmt->as<ir::Combine>();
      for (const ir::Value item : combine.items) {
        if (!module.constantOf(item)) footprint.heldBytes += std::max(4, bytesOf(module.scalarOf(item)));
      }
    }
  }
  footprint.heldBytes = std::max(footprint.heldBytes, stored);
  return footprint;
}

void sortCombines(Schedule& schedule) {
  const ir::Phases& phases = schedule.phases;
  const auto scan = [&](const ir::Stmt* stmt) {
    const size_t phase = phases.phaseOf.at(stmt);
    schedule.scanned.resize(std::max(schedule.scanned.size(), phase + 1));
    schedule.scanned[phase].push_back(stmt);
  };
  std::ranges::for_each(phases.scans, scan);
  for (const ir::Stmt* stmt : phases.reductions) {
    const ir::Algebra algebra = stmt->as<ir::Combine>()->algebra;
    if (!phases.scans.empty() && algebra != ir::Algebra::Exact) {
      scan(stmt);  // Which block gets which tile varies, and must not show in the total.
    } else {
      (algebra == ir::Algebra::Associative ? schedule.ordered : schedule.unordered).push_back(stmt);
    }
  }
}

}  // namespace

Schedule::Schedule(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning)
    : body(*pass.regions[0]), phases(ir::phasesOf(body)), interior(module, pass) {
  sortCombines(*this);
  bool slotsKeepOrder = false;
  for (const ir::Stmt* stmt : body.body) {
    const auto* accumulate = stmt->as<ir::Accumulate>();
    accumulates |= accumulate != nullptr;
    slotsKeepOrder |= accumulate && accumulate->algebra == ir::Algebra::Associative;
  }
  keepsOrder = slotsKeepOrder || !ordered.empty();
  threads = scanned.empty() ? tuning.threads : tuning.scanThreads;
  const ir::Effects effects = ir::effectsOf(body.body);
  specialised =
      !effects.loops && !effects.passes && module.constantOf(pass.operands[0]).value_or(~Word{0}) > kShortLength;
  if (!specialised) return;

  const Footprint footprint = footprintOf(module, *this);
  const int64_t bytes = std::max({footprint.loadedBytes, footprint.heldBytes, int64_t{scanned.empty() ? 1 : 4}});
  const int64_t budget = scanned.empty() ? tuning.bytesPerThread : tuning.scanBytesPerThread;
  const int64_t affordable = tuning.unrolledCost / std::max<int64_t>(ir::costOf(body.body), 1);
  const int64_t items = std::clamp<int64_t>(std::min(budget / bytes, affordable), 1, tuning.maxItemsPerThread);

  // Long runs need fewer shuffles, so they are used wherever coalescing does not matter, or matters less.
  int64_t longest = footprint.widestStep == 0 ? 1 : std::max<int64_t>(kVectorBytes / footprint.widestStep, 1);
  if (!ordered.empty() || (!effects.loads && footprint.widestStep == 0)) longest = items;
  if (slotsKeepOrder) longest = 1;  // Lanes meet in a slot in lane order.
  run = static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::min(longest, items))));
  rows = static_cast<int>(items / run);
}

}  // namespace pipec::codegen
