#include "compiler/codegen/cpu/LaneSchedule.h"

#include <algorithm>
#include <bit>

#include "compiler/codegen/cpu/Vectors.h"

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

struct Tile {
  Value top, rows, first, columns;  ///< `first` is a position.
};

/// Fills a table of `lanes` items a row for each turned load, unless they might leave their buffers. Gives whether it
/// has.
Value stage(const LaneSchedule& schedule, const Evaluator& scope, const Grid& grid, const Tile& tile,
            Lanes::Staged& tables) {
  Emitter& k = scope.emitter();
  if (schedule.turned.empty()) return k.boolean(true);
  Evaluator corner = scope.inner();
  corner.bind({schedule.position, grid.row}, {tile.first, tile.top});
  schedule.nest.assume(corner);
  const Side sides[] = {{grid.down(scope.module(), schedule.position), tile.rows},
                        {{{schedule.position, 1}}, tile.columns}};
  Value isInside = schedule.nest.test(corner, sides);
  for (const ir::Value result : schedule.turned) {
    const Nest::Read& read = schedule.nest.reads().at(result);
    const Column& column = scope.column(read.buffer);
    const Pointer table = tables[result] =
        alignedTable(k, {k.constant(column.items.item, 0)}, schedule.band * schedule.lanes).fields[0];
    isInside = isInside & column.isDense();
    const Pointer origin = column.items + read.index.in(corner);
    const Value step = read.index.stepOf(schedule.position).in(corner);
    k.when(isInside, [&] { copyTurned(table, schedule.lanes, origin, step, tile.rows, tile.columns); });
  }
  return isInside;
}

}  // namespace

std::unique_ptr<LaneSchedule> LaneSchedule::of(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning) {
  const ir::Region& body = *pass.regions[0];
  const bool loops = ir::effectsOf(body.body).passes;
  const std::optional<Grid> grid = Grid::of(module, pass);
  if (!loops && !grid) return nullptr;
  const auto totals = [](const ir::Stmt* stmt) { return stmt->positional && !stmt->is<ir::Store>(); };
  LaneSchedule schedule{body.params[0], grid, Nest(module, body, grid),
                        storesDensely(module, body) && std::ranges::none_of(body.body, totals)};
  const bool turns = schedule.onlyMaps && !schedule.nest.turnedReads().empty();
  if (!schedule.nest.isRegular() || (!loops && !turns)) return nullptr;
  const auto fitting = std::bit_floor<uint64_t>(Tuning::kLoopLaneBytes / keptBytesOf(module, body));
  schedule.lanes = turns ? tuning.turnedLanes : std::clamp<int64_t>(static_cast<int64_t>(fitting), 1, tuning.loopLanes);
  if (schedule.onlyMaps && grid) schedule.band = tuning.turnedRows;
  if (turns && !loops) schedule.turned = schedule.nest.turnedReads();
  schedule.turned.truncate(std::min(schedule.turned.size(), Tuning::kMostTurnedTables));
  return std::make_unique<LaneSchedule>(std::move(schedule));
}

void LaneSchedule::forEachSegment(const Evaluator& scope, Value first, Value end,
                                  const std::function<void(const Segment&)>& visit,
                                  const std::function<void()>& otherwise) const {
  Emitter& k = scope.emitter();
  const auto inLine = [&] {
    k.loop(first, end, lanes, [&](Value start) { visit({start, min(end - start, lanes), k.boolean(true)}); });
  };
  if (!grid) return inLine();
  const Value width = scope[grid->width];
  if (!nest.usesRow()) return k.branch(width >= Nest::kLeastWidth, inLine, otherwise);

  const auto visitTile = [&](const Tile& tile) {
    Lanes::Staged tables;
    const Value isStaged = stage(*this, scope, *grid, tile, tables);
    k.loop(k.i64(0), tile.rows, 1, [&](Value down) {
      const Value left = tile.first + (down * width);
      const Value start = max(left, first), stop = min(left + tile.columns, end);
      Segment segment{start, stop - start, isStaged, tile.top + down};
      for (const auto& [result, table] : tables) segment.staged[result] = table + ((down * lanes) + (start - left));
      k.when(start < stop, [&] { visit(segment); });
    });
  };
  const auto byBands = [&] {
    const Value endRow = scope.quotient(max(end - 1, 0), grid->width, true) + 1;
    k.loop(scope.quotient(first, grid->width, true), endRow, band, [&](Value top) {
      k.loop(k.i64(0), min(width, end - (top * width)), lanes, [&](Value column) {
        visitTile({top, min(endRow - top, band), (top * width) + column, min(width - column, lanes)});
      });
    });
  };
  k.branch(width >= Tuning::kLeastLoopLanes, byBands, otherwise);
}

}  // namespace pipec::codegen
