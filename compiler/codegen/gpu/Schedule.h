// How a pass is spread over a GPU, decided before any code is made.
#pragma once

#include <vector>

#include "compiler/codegen/Streams.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/codegen/gpu/LateLoads.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {

/// A warp works on a span of positions at a time, and a block on a tile, which is a span for each warp. A span is
/// cut into *stripes*, and in each of those each lane has a run of `run` neighbouring positions, so that loads and
/// stores of runs are both wide and coalesced. Which thread has which position never depends on alignment.
struct Schedule {
  /// `sharedBytes` is the most that a block can have.
  Schedule(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning, int64_t sharedBytes);

  const ir::Region& body;
  ir::Phases phases;
  Interior interior;
  std::optional<LateLoads> late;

  /// By phase: the `Combine`s that tiles hand on by look-back. If there are any, tiles are claimed in order.
  std::vector<ir::Block> scanned;
  /// By phase: the values of a position that must be held through its look-back.
  std::vector<ir::Values> held;
  /// The others: those that each thread totals by itself, and those that a warp must total in order.
  ir::Block unordered, ordered;

  /// Stores that pack exactly the items which one count counts, in one phase.
  struct Packed {
    const ir::Stmt* count;
    ir::Block stores;
    int64_t bytes;
  };
  std::vector<Packed> packed;
  /// For each position: the most that any of those groups holds in shared memory.
  int64_t stagedBytes = 0;

  /// Whether each warp must see one stretch of positions, in order.
  bool keepsOrder = false;
  bool accumulates = false;

  int64_t threads;
  int64_t blocksPerMultiprocessor = 0;
  /// How many tiles ahead a block prefetches; zero for not at all.
  int64_t prefetchDistance = 0;
  int stripes = 1;
  int run = 1;
  /// How many thin tiles each end of a scan has in any case, since loads there may leave their buffers.
  int margin = 0;
  /// Whether it is worth having a second, faster body for spans in the interior.
  bool specialised;
  /// Without that body, tiles take more stripes, up to `stripes`, only to keep their number down to this.
  int64_t plentyOfTiles = 0;
  /// Whether a pass without a scan gives each warp one stripe, where that is enough.
  bool thinsOut = false;
  /// Whether a thread's items are few because of their cost, so that its start is a large part of its time.
  bool isLaborious = false;

  int64_t spanItems() const { return int64_t{kWarpSize} * stripes * run; }
  int64_t tileItems() const { return threads * stripes * run; }
  /// The positions at the ends of a scan that cannot fill a tile of the interior go into *thin* tiles, of one stripe
  /// for each warp, because later tiles wait for them.
  int64_t thinTileItems() const { return threads * run; }
  bool isLate(size_t stream) const { return late && late->streams.contains(stream); }
  bool isDense(const ir::Store& store) const { return !store.into && store.index == body.params[0]; }
};

}  // namespace pipec::codegen
