#include "compiler/plan/Launcher.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/ir/Monoid.h"

namespace pipec::plan {

using rt::Arithmetic;
using Field = rt::BufferField::Kind;

void Launcher::withThreadMemory(const ir::Stmt& stmt, llvm::function_ref<void()> plan) {
  const Provision provision(module_, out_, homes_, stmt);
  if (provision.needsDeviceMemory()) launch();
  const llvm::SaveAndRestore<const Provision*> current(provision_, &provision);
  if (!provision.needsDeviceMemory()) return plan();
  provision.untilItFits([&] {
    plan();
    launch();
    const rt::Register demand = out_.read(provision.demand());
    out_.when(demand, [&] {
      draft_.kernel.clears = provision.demand();
      launch();
    });
    return demand;
  });
}

void Launcher::addPass(const ir::Stmt& pass, rt::Operand bound) {
  Kernel& kernel = draft_.kernel;
  kernel.pass = &pass;
  kernel.arrivals = out_.newSlot();
  draft_.bound = bound;
  ir::Values needed = {pass.operands[0]};
  const ir::Value enough = pass.as<ir::Pass>()->enough;
  if (enough) needed.push_back(enough);
  if (enough || ir::isDecisive(module_, pass)) kernel.clears = kernel.verdict = out_.newSlot();
  for (const ir::Stmt* stmt : pass.regions[0]->body) {
    ir::Values inputs = stmt->inputs;
    // A buffer that is only written into stays out, so that the result may take it over.
    for (size_t i = 0; i < stmt->results.size() && !stmt->effects.loads; ++i) llvm::erase(inputs, ir::intoOf(*stmt, i));
    std::ranges::set_intersection(inputs, pass.inputs, std::back_inserter(needed));
  }
  for (const ir::Value result : pass.results) {
    if (module_.typeOf(result).stored) needed.push_back(result);
  }
  for (const ir::Value value : needed) arguments_.supply(value, kernel.prologue, draft_.inPrologue);
  supplyThreadMemory(kernel.prologue, arguments_);
  draft_.hasRooms = provision_->needsDeviceMemory();
  keepResults(pass);
}

void Launcher::launchTeams(rt::Operand width, rt::Operand bytes) {
  draft_.team = {width, bytes, draft_.team.choice.map([&](rt::Register) { return out_.newRegister(); })};
  draft_.kernel.team = draft_.team.choice.map([&](rt::Register word) { return arguments_.pass(word); });
  // Its blocks are too many to count for an epilogue.
  launch();
}

void Launcher::addTask(const ir::Stmt& stmt) {
  for (const ir::Value input : stmt.inputs) supplyEpilogue(input);
  draft_.kernel.epilogue.statements.push_back(&stmt);
  keepResults(stmt);
}

void Launcher::addLoop(const ir::Stmt& stmt) {
  launch();
  const ir::Loop& loop = *stmt.as<ir::Loop>();
  for (const auto [initial, result] : llvm::zip_equal(loop.initial, stmt.results)) {
    if (module_.typeOf(result).isScalar()) {
      supplyEpilogue(initial);
      continue;
    }
    const rt::Buffer buffer = homes_[result].buffer.emplace(out_.newBuffer());
    out_.emit(rt::Share{buffer, homes_.bufferOf(initial)});
    out_.emit(rt::Detach{buffer});
    supplyEpilogue(result);
  }
  for (const ir::Value input : ir::capturedBy(loop.body)) supplyEpilogue(input);
  Provision(module_, out_, homes_, stmt).supply(draft_.kernel.epilogue, arguments_);
  draft_.kernel.epilogue.statements.push_back(&stmt);
  keepResults(stmt);
  launch();
}

void Launcher::keepResults(const ir::Stmt& stmt) {
  for (const ir::Value result : stmt.results) {
    if (!module_.typeOf(result).isScalar()) continue;
    draft_.inEpilogue.insert(result);
    slotOf(result);
    homes_.unread.push_back(result);
  }
}

void Launcher::save(ir::Value value, rt::Slot slot) {
  supplyEpilogue(value);
  draft_.kernel.saves.emplace_back(value, slot);
}

void Launcher::exportTo(ir::Value value, rt::Register address) {
  supplyEpilogue(value);
  draft_.kernel.exports.emplace_back(value, arguments_.pass(address));
}

rt::Slot Launcher::slotOf(ir::Value value) {
  if (const auto slot = homes_[value].slot) return *slot;
  const rt::Slot slot = out_.newSlot();
  save(value, slot);
  return homes_[value].slot.emplace(slot);
}

rt::Argument Launcher::scratch(rt::Operand shares, int64_t wordsPerShare, bool zeroed) {
  if (wordsPerShare == 0) return 0;
  const rt::Buffer buffer = out_.newBuffer();
  const rt::Register words = out_.compute(Arithmetic::Mul, {out_.compute(Arithmetic::Add, {shares, 1}), wordsPerShare});
  out_.emit(rt::Allocate{buffer, words, sizeof(Word), zeroed});
  return rt::BufferField{Field::Address, buffer};
}

void Launcher::launch() {
  Draft draft = std::exchange(draft_, {});
  const std::vector<rt::Argument> own = arguments_.take();
  draft.kernel.arguments += own.size();
  if (!draft.kernel.pass && !draft.kernel.hasEpilogue()) return;
  const auto number = static_cast<uint32_t>(out_.plan.kernels.size());
  draft.kernel.name = (draft.kernel.pass ? "pipe_pass_" : "pipe_scalar_") + std::to_string(number);
  const LaunchShape shape = target_.generate(draft.kernel);
  out_.plan.kernels.push_back(
      {draft.kernel.name, shape.threads, shape.sharedBytes, draft.kernel.arguments, draft.kernel.mayFail()});

  const auto launch = [&] { emitLaunch(number, shape, draft, own); };
  // Lifted rows leave passes with no positions for each schedule that was not chosen.
  if (draft.kernel.hasEpilogue()) return launch();
  out_.when(draft.bound, launch);
}

void Launcher::emitLaunch(uint32_t number, const LaunchShape& shape, const Draft& draft,
                          std::span<const rt::Argument> own) {
  const rt::Operand bound = draft.bound;
  rt::Operand tiles = shape.tileItems > 0 ? out_.groups(bound, shape.tileItems) : rt::Operand(1);
  if (shape.extraTiles > 0) {
    const rt::Register most = out_.compute(Arithmetic::Add, {tiles, shape.extraTiles});
    tiles = out_.compute(Arithmetic::Min, {most, out_.groups(bound, shape.leastTileItems)});
  }
  if (shape.mostLeastTiles > 0) {
    const rt::Register small = out_.groups(bound, shape.leastTileItems);
    tiles =
        out_.compute(Arithmetic::Select, {out_.compute(Arithmetic::Lt, {shape.mostLeastTiles, small}), tiles, small});
  }
  rt::Operand blocks = tiles;
  std::optional<rt::Launch::Block> block;
  const rt::Register residency = out_.newRegister();
  if (shape.waves > 0 || shape.team) out_.emit(rt::Residency{residency, number});
  if (shape.team) {
    const TeamGrid grid = sizeTeams(out_, shape, draft.team, bound, residency);
    std::tie(blocks, tiles, block) = std::tie(grid.blocks, grid.tiles, grid.block);
  } else if (shape.waves > 0) {
    const rt::Register most = out_.compute(Arithmetic::Mul, {residency, shape.waves});
    if (shape.tileItems == 0) tiles = most;
    blocks = out_.compute(Arithmetic::Min, {tiles, most});
  }
  if (shape.tables) {
    const rt::Register slots = out_.newRegister();
    out_.emit(rt::Capacity{slots, homes_.bufferOf(shape.tables->buffer)});
    const rt::Register isShared = out_.compute(Arithmetic::Lt, {shape.tables->mostSlots, slots});
    const rt::Register least = out_.compute(Arithmetic::Mul, {slots, shape.tables->positionsPerSlot});
    const rt::Register most = out_.groups(bound, out_.compute(Arithmetic::Max, {least, 1}));
    blocks = out_.compute(Arithmetic::Select, {isShared, blocks, out_.compute(Arithmetic::Min, {blocks, most})});
  }
  if (shape.rows) {
    const rt::Register items = out_.newRegister();
    out_.emit(rt::Capacity{items, homes_.bufferOf(shape.rows->buffer)});
    const rt::Register weight = out_.compute(Arithmetic::Mul, {bound, shape.rows->rowWeight});
    const rt::Register busy = out_.groups(out_.compute(Arithmetic::Add, {items, weight}), shape.rows->leastBlockShare);
    tiles = blocks = out_.compute(Arithmetic::Min, {blocks, out_.compute(Arithmetic::Mul, {busy, shape.waves})});
  }
  const rt::Operand wanted = blocks;
  if (draft.hasRooms) blocks = provision_->allot(number, blocks, block ? block->threads : rt::Operand(shape.threads));
  std::vector<rt::Argument> arguments = {widen<rt::Argument>(bound), scratch(tiles, shape.zeroedWordsPerTile, true),
                                         scratch(blocks, shape.scratchWordsPerBlock, false)};
  arguments.insert(arguments.end(), own.begin(), own.end());
  if (!shape.team || !draft.hasRooms) return out_.emit(rt::Launch{number, blocks, std::move(arguments), block});
  // A team runs a single row, so teams that cannot all have rooms at once take several launches.
  const rt::Register launched = draft.team.choice.launched;
  out_.repeat([&] {
    out_.emit(rt::Launch{number, blocks, arguments, block});
    out_.emit(rt::Compute{launched, Arithmetic::Add, {launched, blocks}});
    return out_.compute(Arithmetic::Lt, {launched, wanted});
  });
}

}  // namespace pipec::plan
