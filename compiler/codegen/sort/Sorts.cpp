// Chooses each sort's algorithm.
#include "compiler/codegen/sort/Sorts.h"

#include "compiler/codegen/sort/CpuSorts.h"
#include "compiler/codegen/sort/GpuSorts.h"

namespace pipec::codegen {

void planGpuSort(plan::Context& context, const ir::Stmt& sort, GpuMachine machine, backend::Unit& unit,
                 const Settings& settings) {
  const SortJob job(context, sort, unit, settings);
  const TileShape tile = mergeTile(job);
  const std::optional<TileShape> radix = job.sort.by == ir::Sort::By::Key ? radixTile(job) : std::nullopt;
  const auto bySize = [&](const std::function<void()>& ofOneTile, const std::function<void()>& ofSeveral) {
    if (job.constantBound) return *job.constantBound <= tile.items() ? ofOneTile() : ofSeveral();
    job.branch(job.out.compute(rt::Arithmetic::Lt, {job.bound, tile.items() + 1}), ofOneTile, ofSeveral);
  };
  if (radix) {
    bySize([&] { planTileSort(job, machine, tile); }, [&] { planGpuRadixSort(job, machine, *radix); });
  } else {
    planTileSort(job, machine, tile);
    bySize([] {}, [&] { planTileMerges(job, machine, tile); });
  }
}

void planCpuSort(plan::Context& context, const ir::Stmt& sort, backend::Unit& unit, const Settings& settings) {
  const SortJob job(context, sort, unit, settings);
  job.sort.by == ir::Sort::By::Key ? planCpuRadixSort(job) : planCpuMergeSort(job);
}

}  // namespace pipec::codegen
