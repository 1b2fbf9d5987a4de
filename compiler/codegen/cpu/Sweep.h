// One walk of a CPU block over its positions.
#pragma once

#include "compiler/codegen/Monoid.h"
#include "compiler/codegen/Streams.h"
#include "compiler/codegen/cpu/Batch.h"
#include "compiler/codegen/cpu/LaneSchedule.h"
#include "compiler/codegen/cpu/PrivateSlots.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {

/// A block's share of a pass.
struct Chunk {
  const Prologue& prologue;
  const ir::Phases& phases;
  const Interior& interior;
  const PrivateSlots& slots;
  Value first, end;
  /// Positions are taken in strips of this many, each by a loop that can be vectorised. Zero forgoes all speed.
  int64_t lanes;
  /// Whether it has so few positions that it need not look for an interrupt.
  bool isShort = false;
  /// If there is one, positions are taken in its way, and not in strips.
  const LaneSchedule* byLanes = nullptr;
  /// Whether it is the whole of a pass, which one sweep then runs with all its phases.
  bool isWhole = false;
  /// If the pass has scans, it must have room for the whole chunk.
  Batch* batch = nullptr;
};

/// Runs the statements of phases up to `phase`, with the scans of earlier phases starting from `prefixes`, and gives
/// the chunk's own totals for `reduced`. Only this phase's statements write.
States sweep(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced);

}  // namespace pipec::codegen
