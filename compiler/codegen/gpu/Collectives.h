// Scans and reductions across a warp or a block. Earlier lanes and warps go on the left, in a fixed tree.
#pragma once

#include "compiler/codegen/Monoid.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

struct Scanned {
  Values before;  ///< Of all earlier lanes or warps.
  Values total;
};

/// Every lane must call, and gets the total.
Values warpReduce(GpuEmitter& k, const Monoid& monoid, const Values& own);
/// The same for each `team` of neighbouring lanes: a `u32` power of two, the same throughout the warp.
Values teamReduce(GpuEmitter& k, const Monoid& monoid, const Values& own, Value team);
/// Every lane must call, and gets its own values combined with all earlier lanes'. The tree is Kogge and Stone's,
/// which needs the fewest registers. Totals of floats take Sklansky's, in which rounding cannot make them fall.
Values warpInclusiveScan(GpuEmitter& k, const Monoid& monoid, const Values& own);
/// Every lane must call.
Scanned warpScan(GpuEmitter& k, const Monoid& monoid, const Values& own);

/// The mask of the lanes before this one.
Value earlierLanes(GpuEmitter& k);

/// Tries again, after a pause, until `succeeds`, which must give the same in every lane.
void pollUntil(GpuEmitter& k, const std::function<Value()>& succeeds);

/// Every thread must call, with values that are the same throughout its warp. Has one barrier; another must pass
/// before this code runs again.
Scanned scanWarps(GpuEmitter& k, const Monoid& monoid, const Values& warpTotal);

/// The same for a value of each thread, with a tree of another shape. That suits blocks of many warps.
Scanned blockScan(GpuEmitter& k, const Monoid& monoid, const Values& own);

/// Every thread must call, and gets what `produce` gives in thread 0, where alone it runs. Has one barrier; another
/// must pass before this code runs again.
Value fromFirstThread(GpuEmitter& k, Scalar type, const std::function<Value()>& produce);

}  // namespace pipec::codegen
