// The kinds of GPU kernel that run a pass in parallel.
#pragma once

#include "compiler/codegen/gpu/Patch.h"
#include "compiler/codegen/gpu/Totals.h"

namespace pipec::codegen {

/// For a pass without scans, in which warps work on their own. With `ways`, the pass need not keep its order, and
/// warps go through that many equal parts of it side by side.
void emitStreamingPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals,
                       std::optional<Value> ways = std::nullopt);

/// For such a pass that has a patch. It streams instead if the lengths do not suit that.
void emitPatchedPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals,
                     const Patch& patch, const Tuning& tuning);

/// For a pass with scans, which it runs in one sweep. Gives how many zeroed words it needs for each tile.
int64_t emitScanningPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals);

/// How many blocks of a pass over rows must fit a multiprocessor.
int64_t rowBlocksPerMultiprocessor(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning);

/// For a pass over rows that holds shared passes. Runs the epilogue too.
plan::LaunchShape emitRowPass(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel,
                              const Tuning& tuning);

}  // namespace pipec::codegen
