#include "compiler/codegen/gpu/Patch.h"

#include <algorithm>
#include <bit>

#include "compiler/codegen/gpu/Exchange.h"
#include "compiler/ir/Sums.h"

namespace pipec::codegen {
namespace {

int64_t itemBytesOf(const ir::Module& module, ir::Value value) { return bytesOf(module.scalarOf(value)); }

void setShape(const ir::Module& module, Patch& patch, int64_t rows, int64_t columns) {
  patch.rows = rows;
  patch.columns = columns;
  const ir::Value position = patch.body.params[0];
  patch.down = patch.grid ? patch.grid->down(module, position) : ByAxis{{position, kWarpSize * columns}};
}

/// A thread takes part of a column, as long as its registers allow.
void shapeForTurning(const ir::Module& module, Patch& patch, const Tuning& tuning) {
  int64_t held = 0;
  patch.turned = patch.nest.turnedReads();
  for (const ir::Value result : patch.turned) {
    held += std::max(itemBytesOf(module, result), kRegisterBytes);
    patch.exchangedBytes = std::max(patch.exchangedBytes, itemBytesOf(module, result));
  }
  if (held == 0) return;
  const int64_t rows = std::min<int64_t>(
      {tuning.turnedBytesPerThread / held, tuning.unrolledCost / ir::costOf(patch.body.body), kWarpSize});
  setShape(module, patch, static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(rows, 1))), 1);
}

/// Without loads and checks, and what is probably their indices.
int64_t arithmeticCostOf(const ir::Module& module, const ir::Block& block) {
  int64_t cost = 0;
  ir::walk(block, [&](const ir::Stmt& stmt) {
    const bool isIndex = stmt.cost == 1 && !stmt.operands.empty() && isInteger(module.scalarOf(stmt.operands[0]));
    if (stmt.is<ir::Compute>() && !isIndex) cost += stmt.cost;
  });
  return cost;
}

/// How many positions the costliest loop and the running states leave room for.
int64_t mostPositionsOf(const ir::Module& module, const ir::Region& body, const Tuning& tuning) {
  int64_t cost = 0, stateBytes = 0;
  ir::walk(body.body, [&](const ir::Stmt& stmt) {
    if (const auto* pass = stmt.as<ir::Pass>(); pass && !ir::effectsOf(pass->body.body).passes)
      cost = std::max(cost, arithmeticCostOf(module, pass->body.body));
    if (const auto* combine = stmt.as<ir::Combine>()) {
      for (const ir::Value field : combine->initial) stateBytes += std::max(itemBytesOf(module, field), kRegisterBytes);
      if (!combine->sums.empty()) stateBytes += bytesOf(ir::narrowTypesOf(module, *combine).back());
    }
  });
  if (cost > tuning.patchStepCost) return 1;
  return std::min(tuning.patchStateBytes / std::max<int64_t>(stateBytes, 1),
                  Tuning::kMostPatchCost / ir::costOf(body.body));
}

void shapeForLoops(const ir::Module& module, Patch& patch, const Tuning& tuning) {
  const ir::Value position = patch.body.params[0];
  setShape(module, patch, 1, 1);
  bool sharesDown = false, sharesAcross = false;
  ir::Values windowed;
  for (const Nest::Read& read : llvm::make_second_range(patch.nest.reads())) {
    const Polynomial step = read.index.stepOf(read.loop), down = read.index.changeBy(patch.down);
    const Polynomial across = read.index.stepOf(position);
    if (across == 1 && (step == 1 || step == -1)) windowed.push_back(read.buffer);
    sharesDown |= down == 0 || down == step || down == step * -1;
    sharesAcross |= across == 0 && down != 0 && step != 0;
  }
  const int64_t most = mostPositionsOf(module, patch.body, tuning);
  if (!windowed.empty() && most > 1) {
    patch.dense = windowed;
    // With an odd number of columns, the lanes' loads fall into different banks of the cache.
    const int64_t columns = (std::min(tuning.windowColumns, most) - 1) | 1;
    setShape(module, patch, std::min(tuning.windowRows, most / columns), columns);
  } else if (sharesDown && sharesAcross && patch.grid && most > tuning.productRows) {
    setShape(module, patch, tuning.productRows, std::min(tuning.productColumns, most / tuning.productRows));
    patch.laneStacking = tuning.productLaneStacking;
  } else if (sharesDown) {
    setShape(module, patch, std::clamp<int64_t>(most, 1, patch.grid ? tuning.patchRows : tuning.tableRows), 1);
  }
  for (const ir::Stmt* stmt : patch.body.body) {
    if (stmt->is<ir::Store>() && patch.columns > 1)
      patch.exchangedBytes = std::max(patch.exchangedBytes, itemBytesOf(module, stmt->results[0]));
  }
}

/// Whether the results depend on which thread has which position.
bool rounds(const ir::Stmt* stmt) {
  if (const auto* combine = stmt->as<ir::Combine>()) return combine->algebra != ir::Algebra::Exact;
  return stmt->is<ir::Accumulate>() && stmt->as<ir::Accumulate>()->algebra != ir::Algebra::Exact;
}

}  // namespace

std::optional<Patch> Patch::of(const ir::Module& module, const ir::Stmt& pass, const Schedule& schedule,
                               const Tuning& tuning, int64_t sharedBytes) {
  const ir::Region& body = *pass.regions[0];
  const std::optional<Grid> grid = Grid::of(module, pass);
  const bool loops = ir::effectsOf(body.body).passes;
  const bool isShort = module.boundsOf(pass.as<ir::Pass>()->length).most < tuning.leastPatches;
  if ((!loops && !grid) || isShort || !schedule.scanned.empty() || schedule.keepsOrder || !storesDensely(module, body))
    return std::nullopt;
  Patch patch{body, grid, Nest(module, body, grid)};
  if (!patch.nest.isRegular()) return std::nullopt;
  loops ? shapeForLoops(module, patch, tuning) : shapeForTurning(module, patch, tuning);
  patch.blocksPerMultiprocessor = loops ? tuning.patchBlocks : tuning.turnedBlocks;

  const int64_t bytes = schedule.threads / kWarpSize *
                        Exchange::bytesPerWarp(patch.exchangedRuns(), patch.exchangedLength(), patch.exchangedBytes);
  const bool fits = bytes <= (schedule.accumulates ? Tuning::kMostExchangeBesideSlots : sharedBytes / 2);
  // A column's stride must not show in a float.
  const bool mayDependOnStrides = std::ranges::none_of(body.body, rounds);
  const bool repeats = patch.dense.empty() || mayDependOnStrides;
  for (const Nest::Read& read : llvm::make_second_range(patch.nest.reads())) {
    const bool isTable = read.index.stepOf(body.params[0]) == 0 && read.index.changeBy(patch.down) == 0;
    if (loops && !isTable && mayDependOnStrides) patch.dense.push_back(read.buffer);
  }
  return patch.rows * patch.columns > 1 && fits && repeats ? std::optional(std::move(patch)) : std::nullopt;
}

}  // namespace pipec::codegen
