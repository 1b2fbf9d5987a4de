#include "compiler/codegen/gpu/Schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <set>

#include "compiler/codegen/Running.h"
#include "compiler/codegen/Slots.h"
#include "compiler/codegen/gpu/Flags.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Sums.h"

namespace pipec::codegen {
namespace {

/// Of all the tables of a block's warps. More would not fit the shared memory of every GPU.
constexpr int64_t kMostTableBytes = 32 << 10;

int64_t bytesInRegisters(const ir::Module& module, ir::Value value) {
  return std::max<int64_t>(bytesOf(module.scalarOf(value)), kRegisterBytes);
}

/// Dividing by a constant power of two is one shift.
int64_t machineCostOf(const ir::Module& module, const ir::Block& body) {
  int64_t cost = 0;
  for (const ir::Stmt* stmt : body) {
    const auto* node = stmt->as<ir::Compute>();
    const bool divides = node && (node->op == ir::Op::FloorDiv || node->op == ir::Op::Mod);
    cost += divides && std::has_single_bit(module.constantOf(node->operands[1]).value_or(0)) ? 1 : stmt->cost;
  }
  return cost;
}

/// Whether a position has buffers of its own, which the next one reuses.
bool makesBuffers(const ir::Module& module, const ir::Region& body) {
  return std::ranges::any_of(body.body, [&](const ir::Stmt* stmt) {
    return !stmt->positional && !std::ranges::all_of(module.typesOf(stmt->results), &ir::Type::isScalar);
  });
}

/// Whether most of its loads are not linear.
bool gathers(const Schedule& schedule) {
  return std::cmp_greater(std::ranges::count_if(schedule.body.body, &ir::Stmt::is<ir::Load>),
                          2 * schedule.interior.streams.size());
}

/// The bytes that one position needs.
struct Footprint {
  int64_t loaded = 0;
  int64_t held = 0;        ///< Through a look-back, or staged in shared memory. `bool`s do not count.
  int64_t flags = 0;       ///< Held as bits.
  int64_t state = 0;       ///< For each run, not for each position.
  int64_t widestStep = 0;  ///< Between neighbouring positions of a stream or a dense store.
  bool storesDensely = false;
  bool restartsSum = false;  ///< Whether it scans runs of floats.
};

Footprint footprintOf(const ir::Module& module, const Schedule& schedule) {
  Footprint footprint;
  for (const Stream& stream : schedule.interior.streams) {
    const int64_t bytes = bytesOf(module.scalarOf(stream.buffer));
    const int64_t step = std::abs(stream.step) * bytes;
    footprint.loaded += std::min(step, std::max(kVectorBytes, std::ssize(stream.resultsByOffset) * bytes));
    footprint.widestStep = std::max(footprint.widestStep, step);
  }
  for (const ir::Stmt* stmt : schedule.body.body) {
    const auto* store = stmt->as<ir::Store>();
    if (!store) continue;
    footprint.storesDensely |= schedule.isDense(*store);
    int64_t& widest = schedule.isDense(*store) ? footprint.widestStep : footprint.held;
    widest = std::max<int64_t>(widest, bytesOf(module.scalarOf(store->item)));
  }
  footprint.held = std::max(footprint.held, schedule.stagedBytes);
  for (size_t phase = 0; phase < schedule.scanned.size(); ++phase) {
    int64_t held = 0;
    for (const ir::Value value : schedule.held[phase]) {
      const bool isFlag = module.scalarOf(value) == Scalar::Bool;
      held += isFlag ? 0 : bytesInRegisters(module, value);
      footprint.flags += isFlag ? 1 : 0;
    }
    for (const ir::Stmt* stmt : schedule.scanned[phase]) {
      const ir::Combine& combine = *stmt->as<ir::Combine>();
      if (sumsFloats(stmt)) {
        // Each item has its own running total by then.
        if (llvm::is_contained(schedule.phases.scans, stmt)) held += bytesOf(narrowTypesOf(module, combine).back());
        footprint.restartsSum |= combine.sums[0] == ir::SumField::Head;
        continue;
      }
      for (const ir::Value field : combine.initial)
        footprint.state += ir::isCount(module, combine) ? kRegisterBytes : bytesInRegisters(module, field);
    }
    footprint.held = std::max(footprint.held, held);
  }
  return footprint;
}

ir::Values heldThrough(const ir::Module& module, const Schedule& schedule, int phase) {
  const ir::Phases& phases = schedule.phases;
  std::set<ir::Value> held;
  for (const ir::Stmt* user : schedule.body.body) {
    const bool resumes =
        phases.phaseOf.at(user) == phase && std::ranges::count(phases.scans, user) > 0 && !sumsFloats(user);
    if (phases.phaseOf.at(user) <= phase && !resumes && !user->is<ir::Accumulate>()) continue;
    for (const ir::Value input : user->inputs) {
      const auto origin = phases.phaseOf.find(module.definitionOf(input));
      if (origin != phases.phaseOf.end() && origin->second + (origin->first->positional ? 1 : 0) <= phase)
        held.insert(input);
    }
  }
  return {held.begin(), held.end()};
}

void sortCombines(Schedule& schedule) {
  const ir::Phases& phases = schedule.phases;
  const auto scan = [&](const ir::Stmt* stmt) {
    const size_t phase = phases.phaseOf.at(stmt);
    schedule.scanned.resize(std::max(schedule.scanned.size(), phase + 1));
    schedule.scanned[phase].push_back(stmt);
  };
  std::ranges::for_each(phases.scans, scan);
  for (const ir::Stmt* stmt : phases.reductions) {
    const ir::Algebra algebra = stmt->as<ir::Combine>()->algebra;
    if (!phases.scans.empty() && algebra != ir::Algebra::Exact) {
      scan(stmt);  // Which block gets which tile varies, and must not show in the total.
    } else {
      (algebra == ir::Algebra::Associative ? schedule.ordered : schedule.unordered).push_back(stmt);
    }
  }
}

void groupPackedStores(const ir::Module& module, Schedule& schedule) {
  const auto& phaseOf = schedule.phases.phaseOf;
  for (const ir::Stmt* stmt : schedule.body.body) {
    const auto* store = stmt->as<ir::Store>();
    const ir::Stmt* count = store ? module.definitionOf(store->index) : nullptr;
    if (std::ranges::count(schedule.phases.scans, count) == 0) continue;
    const ir::Combine& combine = *count->as<ir::Combine>();
    if (!ir::isCount(module, combine) || store->index != count->results[0] || store->guard != combine.guard) continue;

    const int64_t bytes = bytesOf(module.scalarOf(store->item));
    auto group = std::ranges::find_if(schedule.packed, [&](const Schedule::Packed& other) {
      return other.count == count && phaseOf.at(other.stores[0]) == phaseOf.at(stmt) &&
             other.bytes + bytes <= Tuning::kMostStagedBytes;
    });
    if (group == schedule.packed.end()) group = schedule.packed.insert(group, {count, {}, 0});
    group->stores.push_back(stmt);
    schedule.stagedBytes = std::max(schedule.stagedBytes, group->bytes += bytes);
  }
}

/// Long runs need fewer shuffles, so they are used wherever coalescing does not matter, or matters less.
int64_t longestRun(const Schedule& schedule, const Footprint& footprint, const Tuning& tuning) {
  const bool scans = !schedule.scanned.empty();
  const int64_t most = scans ? Flags::kBits : tuning.maxItemsPerThread;
  const bool touchesMemory = ir::effectsOf(schedule.body.body).loads || footprint.widestStep > 0;
  if (!schedule.ordered.empty() || !touchesMemory) return std::min(most, tuning.maxItemsPerThread);
  if (footprint.widestStep == 0) return 1;

  // Only dense stores suffer much from longer runs.
  int64_t bytes = kVectorBytes;
  if (scans && !footprint.storesDensely) {
    const bool isWide = footprint.state > Tuning::kWideStateBytes && footprint.widestStep > kRegisterBytes;
    bytes = isWide ? 2 * tuning.scanRunBytes : tuning.scanRunBytes;
  }
  return std::clamp<int64_t>(bytes / footprint.widestStep, 1, most);
}

/// For a pass with scans whose tiles would be too small if threads held them in registers.
void scanByStripes(Schedule& schedule, const Tuning& tuning) {
  schedule.specialised = false;
  schedule.threads = tuning.loopingScanThreads;
  schedule.stripes = static_cast<int>(tuning.loopingStripes);
  schedule.plentyOfTiles = tuning.loopingTiles;
}

/// For a pass with scans, once its stripes and runs are chosen.
void shapeTiles(Schedule& schedule, const Footprint& footprint, const Tuning& tuning, int64_t sharedBytes) {
  const Interior& interior = schedule.interior;
  const auto reachesOut = [](const Stream& s) { return s.lowestOffset() < 0 || s.highestOffset() >= s.step; };
  schedule.margin = !interior.lengthOfGuard.empty() || std::ranges::any_of(interior.streams, reachesOut) ? 1 : 0;
  if (schedule.stripes * schedule.run > Tuning::kFewScanItems) schedule.blocksPerMultiprocessor = tuning.scanBlocks;

  // Each tile costs a look-back, so small ones get twice the threads. Joining more warps costs runs of floats more.
  const bool hasRoom = schedule.tileItems() * schedule.stagedBytes * tuning.scanBlocks < sharedBytes &&
                       2 * schedule.threads <= kMostThreads && !schedule.accumulates && !footprint.restartsSum;
  if (schedule.blocksPerMultiprocessor > 1 && 2 * schedule.tileItems() <= tuning.scanTileItems && hasRoom) {
    schedule.threads *= 2;
    schedule.blocksPerMultiprocessor /= 2;
  }
  if (footprint.loaded > 0)
    schedule.prefetchDistance = tuning.prefetchBytes / (schedule.tileItems() * footprint.loaded);
}

}  // namespace

Schedule::Schedule(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning, int64_t sharedBytes)
    : body(*pass.regions[0]), phases(ir::phasesOf(body)), interior(module, pass) {
  sortCombines(*this);
  groupPackedStores(module, *this);
  for (int phase = 0; phase < std::ssize(scanned); ++phase) held.push_back(heldThrough(module, *this, phase));
  bool slotsKeepOrder = false;
  for (const ir::Stmt* stmt : body.body) {
    const auto* accumulate = stmt->as<ir::Accumulate>();
    accumulates |= accumulate != nullptr;
    slotsKeepOrder |= accumulate && accumulate->algebra == ir::Algebra::Associative;
  }
  keepsOrder = slotsKeepOrder || !ordered.empty();
  threads = scanned.empty() ? tuning.threads : tuning.scanThreads;
  const int64_t tableBytes = TablePool::bytesFor(module, body);
  if (tableBytes > 0)
    threads = std::min(threads, kWarpSize * std::min(Tuning::kMostWarpsWithTables, kMostTableBytes / tableBytes));
  const ir::Effects effects = ir::effectsOf(body.body);
  const auto useful = module.boundsOf(pass.operands[0]).most / static_cast<int64_t>(Tuning::kPositionsPerItem);
  bool loops = effects.passes;
  ir::walk(body.body, [&](const ir::Stmt& stmt) { loops |= stmt.is<ir::Loop>(); });
  const bool isShort = useful < Tuning::kFewestUsefulItems;
  specialised = !loops && !isShort;
  // Without a target, the assembler spills a large body's registers to fit as many blocks as there can be.
  if (!specialised && ir::costOf(body.body) > Tuning::kLargeCost) blocksPerMultiprocessor = 1;
  const bool takesStripes = !isShort && !scanned.empty() && tableBytes == 0 && !makesBuffers(module, body);
  if (loops && takesStripes) scanByStripes(*this, tuning);
  if (loops && !isShort && !effects.loops && !effects.passes && !accumulates && threads <= tuning.threads)
    blocksPerMultiprocessor = tuning.lookupBlocks;
  if (!specialised) return;
  const bool waitsForLoads = accumulates && tableBytes == 0 && scanned.empty() && gathers(*this);
  if (waitsForLoads) blocksPerMultiprocessor = tuning.gatheringSlotBlocks;

  const Footprint footprint = footprintOf(module, *this);
  const int64_t longest = slotsKeepOrder ? 1 : longestRun(*this, footprint, tuning);  // Lanes meet in lane order.
  const int64_t bytes = std::max({footprint.loaded, footprint.held, scanned.empty() ? 1 : kRegisterBytes});
  const int64_t streamingBudget = tableBytes > 0 ? tuning.tableBytesPerThread : tuning.bytesPerThread;
  const int64_t budget = scanned.empty() ? streamingBudget : tuning.scanBytesPerThread;
  const int64_t fitting = budget * longest / ((bytes * longest) + (footprint.flags * longest / 8) + footprint.state);
  const int64_t unrolledCost =
      tuning.unrolledCost / (waitsForLoads ? std::max<int64_t>(blocksPerMultiprocessor, 1) : 1);
  const int64_t affordable = unrolledCost / std::max<int64_t>(machineCostOf(module, body.body), 1);
  // Finding the heads of a sum's runs takes registers too.
  const int64_t most = std::max<int64_t>(tuning.maxItemsPerThread * (footprint.restartsSum ? 3 : 4) / 4, 1);
  const int64_t items = std::clamp<int64_t>(std::min({fitting, affordable, useful}), 1, most);
  if (takesStripes && !accumulates && items <= tuning.stripedScanItems) {
    scanByStripes(*this, tuning);
    blocksPerMultiprocessor = tuning.stripedScanBlocks;
    return;
  }
  if (tuning.lateLoads != 0) late = LateLoads::of(module, body, interior);
  isLaborious = affordable <= fitting;
  run = static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::min(longest, items))));
  stripes = static_cast<int>(items / run);

  thinsOut = stripes > 1 && scanned.empty() && !accumulates && !keepsOrder && tuning.thinTiles > 0;

  const bool isLarge = effects.fails || items * ir::costOf(body.body) > Tuning::kLargeCost;
  if (isLarge && !unordered.empty() && !accumulates) blocksPerMultiprocessor = 1;
  if (!scanned.empty()) shapeTiles(*this, footprint, tuning, sharedBytes);
}

}  // namespace pipec::codegen
