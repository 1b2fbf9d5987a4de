#include "compiler/codegen/Targets.h"
#include "compiler/codegen/gpu/Passes.h"
#include "compiler/codegen/keys/Claims.h"
#include "compiler/codegen/resident/ResidentKernel.h"
#include "compiler/codegen/sort/Sorts.h"
#include "compiler/codegen/team/TeamKernel.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

class GpuTarget final : public plan::Target {
 public:
  GpuTarget(GpuMachine machine, backend::Unit& unit, const ir::Module& module, const Settings& settings)
      : machine_(machine), unit_(unit), module_(module), settings_(settings) {}

  plan::LaunchShape generate(const plan::Kernel& kernel) override {
    if (isSerial(kernel)) return serial(kernel);
    if (ir::sharedPassesOf(*kernel.pass->regions[0]).empty()) return parallel(kernel);
    return kernel.pass->as<ir::Pass>()->team ? byTeams(kernel) : byRows(kernel);
  }

  void planSort(plan::Context& context, const ir::Stmt& sort) override {
    planGpuSort(context, sort, machine_, unit_, settings_);
  }

  void planClaim(plan::Context& context, const ir::Stmt& claim) override {
    planGpuClaim(context, claim, machine_, unit_, settings_);
  }

  bool kernelsWaitThemselves() const override { return startsEarly(unit_) && settings_.tuning.earlyLaunches != 0; }

  std::optional<rt::Kernel> generateResident(const rt::Plan& plan, rt::Loop& loop) override {
    return emitResidentKernel(machine_, unit_, plan, loop, settings_.tuning);
  }

 private:
  std::unique_ptr<GpuEmitter> begin(const plan::Kernel& kernel, int64_t threads, int64_t blocks,
                                    bool takesFewerThreads = false) const {
    return machine_(unit_, {kernel.name, kernel.arguments, threads, blocks, settings_.tuning.pauseNanoseconds,
                            settings_.fastMath, takesFewerThreads});
  }

  plan::LaunchShape serial(const plan::Kernel& kernel) const {
    const std::unique_ptr<GpuEmitter> k = begin(kernel, kWarpSize, 0);
    k->when(k->thread() == 0, [&] { runSerialKernel(*k, module_, kernel); });
    k->finish();
    return {.threads = kWarpSize};
  }

  plan::LaunchShape byRows(const plan::Kernel& kernel) const {
    const Tuning& tuning = settings_.tuning;
    const std::unique_ptr<GpuEmitter> k =
        begin(kernel, tuning.rowThreads, rowBlocksPerMultiprocessor(module_, *kernel.pass, tuning));
    const plan::LaunchShape shape = emitRowPass(*k, Prologue(*k, module_, kernel), kernel, tuning);
    k->finish();
    return shape;
  }

  plan::LaunchShape byTeams(const plan::Kernel& kernel) const {
    const TeamSchedule schedule(module_, *kernel.pass, settings_.tuning);
    const std::unique_ptr<GpuEmitter> k = begin(kernel, schedule.mostThreads, schedule.blocksPerMultiprocessor, true);
    const plan::LaunchShape shape =
        emitTeamKernel(*k, Prologue(*k, module_, kernel), kernel, schedule, settings_.tuning);
    k->finish();
    return shape;
  }

  plan::LaunchShape parallel(const plan::Kernel& kernel) const {
    const Tuning& tuning = settings_.tuning;
    const Schedule schedule(module_, *kernel.pass, tuning, sharedBytesLimit(unit_));
    const bool scans = !schedule.scanned.empty();
    const std::optional<Patch> patch = Patch::of(module_, *kernel.pass, schedule, tuning, sharedBytesLimit(unit_));
    const std::unique_ptr<GpuEmitter> k =
        begin(kernel, schedule.threads, patch ? patch->blocksPerMultiprocessor : schedule.blocksPerMultiprocessor);
    const Prologue prologue(*k, module_, kernel);
    const Totals totals(*k, prologue, schedule, tuning, sharedBytesLimit(unit_));

    plan::LaunchShape shape{.threads = static_cast<uint32_t>(schedule.threads), .tileItems = schedule.tileItems()};
    if (scans) {
      shape.zeroedWordsPerTile = emitScanningPass(*k, prologue, schedule, totals);
      shape.waves = 1;
      shape.extraTiles = schedule.stripes > 1 ? schedule.stripes + (2 * schedule.margin) + schedule.plentyOfTiles : 0;
      shape.leastTileItems = schedule.thinTileItems();
    } else {
      patch ? emitPatchedPass(*k, prologue, schedule, totals, *patch, tuning)
            : emitStreamingPass(*k, prologue, schedule, totals);
      shape.zeroedWordsPerTile = totals.zeroedWordsPerTile();
      shape.waves = kernel.hasEpilogue() || schedule.accumulates ? tuning.reduceWaves : tuning.mapWaves;
      if (schedule.thinsOut && !patch && !prologue.verdict) {
        shape.leastTileItems = schedule.thinTileItems();
        shape.mostLeastTiles = tuning.thinTiles;
      }
      if (shape.zeroedWordsPerTile > 0) shape.waves = tuning.tableWaves;
      if (schedule.isLaborious && !patch) shape.waves = std::min(shape.waves, tuning.laboriousWaves);
      if (patch && patch->turned.empty()) shape.waves = std::min(shape.waves, tuning.patchWaves);
    }
    totals.finish(kernel);
    k->finish();
    shape.sharedBytes = k->sharedBytes();
    shape.scratchWordsPerBlock = totals.scratchWordsPerBlock();
    return shape;
  }

  GpuMachine machine_;
  backend::Unit& unit_;
  const ir::Module& module_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<plan::Target> makeGpuTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings) {
  return std::make_unique<GpuTarget>(makeNvptxEmitter, unit, module, settings);
}

std::unique_ptr<plan::Target> makeSimTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings) {
  return std::make_unique<GpuTarget>(makeSimEmitter, unit, module, settings);
}

}  // namespace pipec::codegen
