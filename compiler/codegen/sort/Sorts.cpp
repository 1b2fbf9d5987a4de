// Chooses each sort's algorithm.
#include "compiler/codegen/sort/Sorts.h"

#include <algorithm>

#include "compiler/codegen/sort/CpuSorts.h"
#include "compiler/codegen/sort/GpuSorts.h"
#include "compiler/codegen/sort/RowSorts.h"

namespace pipec::codegen {

void planGpuSort(plan::Context& context, const ir::Stmt& sort, GpuMachine machine, backend::Unit& unit,
                 const Settings& settings) {
  const SortJob job(context, sort, unit, settings);
  if (job.sort.rows) return planGpuRowSort(job, machine);
  const int64_t longest = job.constantBound.value_or(INT64_MAX);
  if (job.sort.rest) return planGpuMerge(job, machine, mergeTile(job, longest));
  if (job.sort.by == ir::Sort::By::Key && fitsRadixSort(job)) {
    const TileShape tile = mergeTile(job, std::min(longest, settings.tuning.radixLeastItems));
    job.bySize(tile.items(), [&] { planTileSort(job, machine, tile); }, [&] { planGpuRadixSort(job, machine); });
  } else {
    const TileShape tile = mergeTile(job, longest);
    planTileSort(job, machine, tile);
    job.bySize(tile.items(), [] {}, [&] { planTileMerges(job, machine, tile); });
  }
}

void planCpuSort(plan::Context& context, const ir::Stmt& sort, backend::Unit& unit, const Settings& settings) {
  const SortJob job(context, sort, unit, settings);
  if (job.sort.rows) return planCpuRowSort(job);
  if (job.sort.rest) return planCpuMerge(job);
  job.sort.by == ir::Sort::By::Key ? planCpuRadixSort(job) : planCpuMergeSort(job);
}

}  // namespace pipec::codegen
