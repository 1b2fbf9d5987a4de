#include "compiler/codegen/team/TeamKernel.h"

#include <algorithm>

#include "compiler/codegen/RowRun.h"
#include "compiler/codegen/team/SharedPass.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

/// Asks the cache for the warp's part of what a row's first pass will load.
void prefetchRow(GpuEmitter& k, const Prologue& prologue, const TeamSchedule& schedule, const Team& team, Value row) {
  const ir::Region& body = prologue.pass.body;
  const ir::Stmt* first = ir::sharedPassesOf(body)[0];
  ir::Values needed{first->operands[0]};
  for (const Stream& stream : schedule.passes.at(first).early)
    llvm::append_range(needed, llvm::make_first_range(stream.base));
  const ir::Block code = codeFor(body, needed);
  if (!llvm::is_contained(body.body, first) || !ir::effectsOf(code).speculatable()) return;
  Evaluator scope = prologue.scope.inner();
  scope.bind(body.params[0], row);
  for (const ir::Stmt* stmt : code) scope.run(*stmt);
  const Value length = min(scope[first->operands[0]], INT32_MAX / kVectorBytes);
  k.when((length > 0) & (row < prologue.length), [&] {
    const Value share = (length.to(Scalar::U32) / team.parts()).to(Scalar::I64);
    const Value start = share * team.part().to(Scalar::I64);
    for (const Stream& stream : schedule.passes.at(first).early) {
      if (stream.step != 1) continue;
      const Pointer items = scope.column(stream.buffer).items + stream.indexAt(scope, start);
      k.when(stream.holds(scope, start, start + share - 1, 0, 0),
             [&] { k.prefetch(items, ((share * bytesOf(items.item)) & -kVectorBytes).to(Scalar::U32)); });
    }
  });
}

}  // namespace

plan::LaunchShape emitTeamKernel(GpuEmitter& k, const Prologue& prologue, const plan::Kernel& kernel,
                                 const TeamSchedule& schedule, const Tuning& tuning) {
  const ir::Module& module = prologue.scope.module();
  const bool hasMemory = module.constantOf(prologue.pass.team.value().bytes) != 0;
  const bool hasWarps = schedule.hasWarps();
  const bool hasRooms = kernel.prologue.memory && kernel.prologue.memory->device;
  const bool mayOutgrowBlock = std::ranges::any_of(llvm::make_first_range(schedule.passes), [&](const ir::Stmt* pass) {
    return module.boundsOf(pass->operands[0]).most > schedule.items * schedule.mostThreads;
  });
  const bool hasCrew = hasWarps && mayOutgrowBlock && !hasMemory && !hasRooms;
  // A warp may need all the memory that a block has.
  const int64_t smallBlock = hasMemory && !hasWarps ? kWarpSize : std::min(tuning.smallTeamBlock, schedule.mostThreads);
  const Team team(k, kernel.team, {hasWarps ? schedule.stateFields : 0, hasWarps, hasCrew});
  const Pointer memory = k.sharedArray(Scalar::U8, 0);
  const Value bytes = argumentOf(k, kernel.team.bytes);

  // A loop over rows would tempt the optimiser to keep all that they have in common in registers.
  const Value row = team.number();
  const Value ahead = argumentOf(k, kernel.team.ahead);
  // Stores keep memory busy while a block computes.
  if (!schedule.held.empty() && std::ranges::all_of(llvm::make_second_range(schedule.passes),
                                                    [](const PassSchedule& pass) { return pass.stores.empty(); }))
    k.when((ahead > 0) & (k.lane() == 0), [&] { prefetchRow(k, prologue, schedule, team, row + ahead); });
  HeldRound held;
  const auto runShared = [&](const Evaluator& scope, const ir::Stmt& shared, const Var& active) {
    return runByTeam(k, team, schedule, scope, shared, active.get(), held);
  };
  const RowWorkers workers{runShared,
                           team.member(),
                           team.size(),
                           memory + (team.placeInBlock() * (bytes + ir::kBufferAlignment)),
                           bytes,
                           [&] { team.meet(); },
                           [&](Value condition) { return team.inAny(condition); }};
  const Value exists = row < prologue.length;
  k.when(team.inAny(exists), [&] { runRow(prologue, row, exists, workers); });

  const plan::TeamShape shape{
      .items = schedule.items,
      .fewestItems = schedule.fewestItems,
      .fewestThreads = tuning.fewestTeam,
      .mostThreads = schedule.readsAgain() ? INT32_MAX : tuning.streamingTeam,
      .mostCrew = hasCrew ? std::min(Tuning::kMostCrew, schedule.mostThreads / 2) : int64_t{hasWarps},
      .mostItemsAlone = schedule.held.empty() ? INT64_MAX : schedule.items * schedule.mostThreads * tuning.teamRounds,
      .crewItems = schedule.items * schedule.mostThreads / tuning.crewBlocks,
      .bytesPerThread = Tuning::kTeamBytesPerThread,
      .smallBlock = smallBlock,
      .prefetchedItems = tuning.teamPrefetchItems,
      .commonBytes = k.sharedBytes()};
  return {.threads = static_cast<uint32_t>(schedule.mostThreads),
          .sharedBytes =
              static_cast<uint32_t>(k.sharedBytes() + (hasMemory ? ir::kMostTeamBytes + ir::kBufferAlignment : 0)),
          .zeroedWordsPerTile = team.wordsPerBlock(),
          .team = shape};
}

}  // namespace pipec::codegen
