#include "compiler/codegen/cpu/Sweep.h"

#include <algorithm>

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/cpu/Lanes.h"
#include "compiler/codegen/cpu/Strip.h"
#include "compiler/codegen/cpu/Vectors.h"
#include "compiler/codegen/cpu/Walk.h"

namespace pipec::codegen {
namespace {

/// Flushes the running states whenever they need it.
void inOrder(const Walk& walk, Value count, const std::function<void(Value)>& visit) {
  if (std::ranges::none_of(llvm::make_first_range(walk.running), sumsFloats)) return plainLoop(count, visit);
  plainLoop(groupsOf(max(count, 0), Running::kRun), [&](Value run) {
    const Value start = run * Running::kRun;
    plainLoop(min(count - start, Running::kRun), [&](Value place) { visit(start + place); });
    flush(walk.running);
  });
}

/// With every load clamped and every check in earnest.
void runBody(const Walk& walk, Evaluator item, Value lane) {
  for (const ir::Stmt* stmt : walk.body.body) {
    if (walk.phaseOf(stmt) > walk.phase) continue;
    if (!stmt->positional) {
      item.run(*stmt);
    } else if (walk.does(stmt)) {
      walk.act(item, *stmt, lane);
    }
  }
}

void runCarefully(const Walk& walk, Value first, Value count) {
  inOrder(walk, count, [&](Value lane) { runBody(walk, walk.itemAt(first + lane), lane); });
}

/// A check may depend on the scans, so a strip that fails one leaves them as it found them, for the run that reports
/// it.
void tryStrip(const Walk& walk, Value first, const Var& failed) {
  if (!ir::effectsOf(walk.body.body).fails) return runStrip(walk, first, failed);
  std::vector<std::pair<const Vars*, Values>> before;
  for (const ir::Stmt* scan : walk.chunk.phases.scans) {
    if (walk.does(scan)) before.emplace_back(&walk.running.at(scan).flushed(), walk.running.at(scan).flushed().get());
  }
  runStrip(walk, first, failed);
  walk.k.rarely(failed.get(), [&] {
    for (const auto& [state, values] : before) state->set(values);
  });
}

void runByStrips(const Walk& walk, Value start, Value end) {
  const Chunk& chunk = walk.chunk;
  const Value interiorEnd = chunk.interior.end(walk.scope, end);
  walk.k.loop(start, end, chunk.lanes, [&](Value first) {
    walk.k.heedInterrupt();
    const Value inside = (first + chunk.lanes <= interiorEnd) & streamsHold(walk, first);
    const Var careful(!inside);
    walk.k.when(inside, [&] { tryStrip(walk, first, careful); });
    walk.k.when(careful.get(), [&] { runCarefully(walk, first, min(end - first, chunk.lanes)); });
  });
}

/// Whether the body only computes from neighbouring items, and stores its results side by side, as a copy of text does.
bool onlyStreams(const Walk& walk) {
  const auto isAdjacent = [&](ir::Value buffer, ir::Value index) {
    const std::optional<Stream> stream = streamAt(walk.scope.module(), walk.chunk.interior.pass, buffer, index, {});
    return stream && stream->step == 1;
  };
  return std::ranges::all_of(walk.body.body, [&](const ir::Stmt* stmt) {
    if (const auto* load = stmt->as<ir::Load>()) return isAdjacent(load->buffer, load->index);
    if (const auto* store = stmt->as<ir::Store>()) return isAdjacent(stmt->results[0], store->index);
    return stmt->is<ir::Compute>();
  });
}

void runByPositions(const Walk& walk, Value start, Value end) {
  if (walk.chunk.isShort) {
    const auto carefully = [&] { runCarefully(walk, start, end - start); };
    if (!hasMasks() || !onlyStreams(walk)) return carefully();
    const auto underMask = [&] {
      loopUnderMask(end - start, [&](Value lane) {
        Evaluator item = walk.itemAt(start + lane);
        walk.chunk.interior.loadStreams(item, start + lane);
        runBody(walk, item, lane);
      });
    };
    return walk.k.rarely(!walk.chunk.interior.streamsHold(walk.scope, start, end), carefully, underMask);
  }
  walk.k.loop(start, end, Tuning::kPositionsBetweenPolls, [&](Value first) {
    walk.k.heedInterrupt();
    runCarefully(walk, first, min(end - first, Tuning::kPositionsBetweenPolls));
  });
}

void runStretch(const Walk& walk, Value first, Value end) {
  walk.chunk.lanes > 0 && walk.isStraight ? runByStrips(walk, first, end) : runByPositions(walk, first, end);
}

void runByBatches(const Walk& walk) {
  const Chunk& chunk = walk.chunk;
  walk.k.loop(chunk.first, chunk.end, chunk.batch->size(), [&](Value first) {
    const Value end = min(first + chunk.batch->size(), chunk.end);
    if (walk.phase == 0) chunk.batch->prepare(first, end - first);
    const auto onlyKept = [&](Value count, const std::function<Value(Value)>& positionAt) {
      walk.k.heedInterrupt();
      inOrder(walk, count, [&](Value number) { runBody(walk, walk.itemAt(positionAt(number)), number % chunk.lanes); });
    };
    chunk.batch->sift(onlyKept, [&] { runStretch(walk, first, end); });
  });
}

void runSegment(const Walk& walk, const Segment& segment) {
  walk.k.heedInterrupt();
  const Value first = segment.first, count = segment.count;
  const LaneSchedule& schedule = *walk.chunk.byLanes;
  Evaluator corner = walk.scope.inner();
  corner.bind(walk.body.params[0], first);
  if (schedule.nest.usesRow()) corner.bind(schedule.grid->row, segment.row);
  Lanes lanes(schedule.nest, walk.body, corner, count, schedule.lanes, segment.staged);
  const Var done(lanes.test() & segment.isStaged & (count >= Tuning::kLeastLoopLanes));
  walk.k.when(done.get(), [&] {
    done.set(lanes.run());
    const auto act = [&](Value lane) {
      Evaluator item = lanes.item(lane);
      for (const ir::Stmt* stmt : walk.body.body) {
        if (stmt->positional && walk.does(stmt)) walk.act(item, *stmt, lane);
      }
    };
    walk.k.when(done.get(), [&] {
      schedule.onlyMaps ? walk.k.loop(walk.k.i64(0), count, 1, act, Iterations::Independent)
                        : inOrder(walk, count, act);
    });
  });
  walk.k.when(!done.get(), [&] { runCarefully(walk, first, count); });
}

void runByLanes(const Walk& walk) {
  const Chunk& chunk = walk.chunk;
  chunk.byLanes->forEachSegment(
      walk.scope, chunk.first, chunk.end, [&](const Segment& segment) { runSegment(walk, segment); },
      [&] { runByPositions(walk, chunk.first, chunk.end); });
}

}  // namespace

States sweep(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced) {
  const Walk walk(chunk, phase, prefixes, reduced);
  if (chunk.byLanes) {
    runByLanes(walk);
  } else if (chunk.batch) {
    runByBatches(walk);
  } else {
    runStretch(walk, chunk.first, chunk.end);
  }
  States totals;
  for (const ir::Stmt* stmt : reduced) totals[stmt] = walk.total(*stmt);
  return totals;
}

}  // namespace pipec::codegen
