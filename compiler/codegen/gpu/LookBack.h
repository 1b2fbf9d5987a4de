// Decoupled look-back (Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back", 2016), changed
// so that floats do not depend on timing. There, a tile combines whichever totals and prefixes it happens to find.
// Here, tiles form groups of 32 that are scanned in a fixed tree, and a group's prefix is the left fold of the earlier
// groups' totals. A fold gives the same bits from whichever published prefix it resumes, so no group waits for the
// prefix of the one before it.
#pragma once

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {

/// One whole warp must call, once for each tile, and gets the total of all earlier tiles, and the next tile's such
/// total. It waits for them, so they must have been claimed by blocks that are running.
Scanned lookBack(GpuEmitter& k, const Monoid& monoid, const Mailboxes& boxes, Value tile, const Values& tileTotal);

}  // namespace pipec::codegen
