#include "compiler/codegen/cpu/LaneSchedule.h"

#include <algorithm>
#include <bit>

namespace pipec::codegen {
namespace {

/// Roughly what a position keeps in tables while its loops run.
int64_t keptBytesOf(const ir::Module& module, const ir::Region& body) {
  int64_t bytes = 1;
  ir::walk(body.body, [&](const ir::Stmt& stmt) {
    const auto* combine = stmt.as<ir::Combine>();
    for (const ir::Value field : combine ? combine->initial : ir::Values{})
      bytes += 2 * bytesOf(module.scalarOf(field));
  });
  for (const ir::Stmt* stmt : body.body) bytes += stmt->is<ir::Load>() ? bytesOf(module.scalarOf(stmt->results[0])) : 0;
  return bytes;
}

}  // namespace

std::unique_ptr<LaneSchedule> LaneSchedule::of(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning) {
  const ir::Region& body = *pass.regions[0];
  const bool loops = ir::effectsOf(body.body).passes;
  const std::optional<Grid> grid = Grid::of(module, pass);
  if (!loops && !grid) return nullptr;
  const auto totals = [](const ir::Stmt* stmt) { return stmt->positional && !stmt->is<ir::Store>(); };
  LaneSchedule schedule{grid, Nest(module, body, grid),
                        storesDensely(module, body) && std::ranges::none_of(body.body, totals)};
  const bool turns = schedule.onlyMaps && !schedule.nest.turnedReads().empty();
  if (!schedule.nest.isRegular() || (!loops && !turns)) return nullptr;
  const auto fitting = std::bit_floor<uint64_t>(Tuning::kLoopLaneBytes / keptBytesOf(module, body));
  schedule.lanes = turns ? tuning.turnedLanes : std::clamp<int64_t>(static_cast<int64_t>(fitting), 1, tuning.loopLanes);
  if (schedule.onlyMaps && grid) schedule.band = tuning.turnedRows;
  return std::make_unique<LaneSchedule>(std::move(schedule));
}

void LaneSchedule::forEachSegment(const Evaluator& scope, Value first, Value end,
                                  const std::function<void(Value, Value, Value)>& visit,
                                  const std::function<void()>& otherwise) const {
  Emitter& k = scope.emitter();
  const auto visitUpTo = [&](Value start, Value stop, Value row) {
    k.heedInterrupt();
    visit(start, stop - start, row);
  };
  const auto inLine = [&] {
    k.loop(first, end, lanes, [&](Value start) { visitUpTo(start, min(start + lanes, end), {}); });
  };
  if (!grid) return inLine();
  const Value width = scope[grid->width];
  if (!nest.usesRow()) return k.branch(width >= Nest::kLeastWidth, inLine, otherwise);

  const auto byBands = [&] {
    const Value endRow = scope.quotient(max(end - 1, 0), grid->width, true) + 1;
    k.loop(scope.quotient(first, grid->width, true), endRow, band, [&](Value top) {
      k.loop(k.i64(0), min(width, end - (top * width)), lanes, [&](Value column) {
        k.loop(top, min(top + band, endRow), 1, [&](Value row) {
          const Value start = max((row * width) + column, first);
          const Value stop = min((row * width) + min(column + lanes, width), end);
          k.when(start < stop, [&] { visitUpTo(start, stop, row); });
        });
      });
    });
  };
  k.branch(width >= Tuning::kLeastLoopLanes, byBands, otherwise);
}

}  // namespace pipec::codegen
