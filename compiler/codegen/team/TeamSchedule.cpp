#include "compiler/codegen/team/TeamSchedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "compiler/codegen/RowRun.h"
#include "compiler/codegen/Running.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Sums.h"

namespace pipec::codegen {
namespace {

/// With these, a running total of floats stays within the roundings that ir/Sums.h allows.
constexpr int kLongestSumRun = 4, kMostSumItems = 16;
/// Each item of a scan takes about this many copies of its operator.
constexpr int64_t kCopiesInScan = 3;
/// A state of more fields would not fit every GPU's shared memory once for each warp, so its team has only one.
constexpr int64_t kMostFieldsAmongWarps = 24;

int floorToPowerOfTwo(int64_t most) {
  return static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(most, 1))));
}

bool isStraight(const ir::Stmt& pass) {
  const ir::Effects effects = ir::effectsOf(pass.regions[0]->body);
  return !effects.loops && !effects.passes;
}

/// As `exp` of an `f64` is.
bool callsWideMaths(const ir::Module& module, const ir::Stmt& rows) {
  return std::ranges::any_of(ir::sharedPassesOf(*rows.regions[0]), [&](const ir::Stmt* pass) {
    return std::ranges::any_of(pass->regions[0]->body, [&](const ir::Stmt* stmt) {
      return stmt->is<ir::Compute>() && module.scalarOf(stmt->results[0]) == Scalar::F64 &&
             stmt->cost >= Tuning::kLeastMathsCost;
    });
  });
}

void sortCombines(PassSchedule& pass, const ir::Stmt& stmt) {
  pass.ordered.resize(pass.phases.depth + 1);
  for (const ir::Stmt* combine : combinesOf(*stmt.as<ir::Pass>())) {
    const bool isOrdered = combine->as<ir::Combine>()->algebra == ir::Algebra::Associative ||
                           llvm::is_contained(pass.phases.scans, combine);
    (isOrdered ? pass.ordered[pass.phases.phaseOf.at(combine)] : pass.unordered).push_back(combine);
  }
}

class Scheduler {
 public:
  Scheduler(const ir::Module& module, const ir::Stmt& rows, const Tuning& tuning)
      : module_(module), rows_(rows), tuning_(tuning) {}

  PassSchedule schedule(const ir::Stmt& stmt) const {
    PassSchedule pass{ir::phasesOf(*stmt.regions[0])};
    sortCombines(pass, stmt);
    if (isStraight(stmt)) findStreams(pass, stmt);
    return pass;
  }

  int64_t bytesOf(const std::vector<Stream>& streams) const {
    int64_t bytes = 0;
    for (const Stream& stream : streams) bytes += pipec::bytesOf(module_.scalarOf(stream.buffer));
    return bytes;
  }

  /// `most` is as many items as the thread has room to load. A pass that walks no buffer in device memory gets one.
  RoundShape shapeOf(const PassSchedule& pass, const ir::Stmt& stmt, int64_t most) const {
    int64_t widest = 0;
    for (const Stream& stream : pass.early) widest = std::max(widest, bytesOf({stream}));
    for (const auto& entry : pass.stores) {
      if (llvm::is_contained(handedOn(), entry.second.buffer)) widest = std::max(widest, bytesOf({entry.second}));
    }
    if (widest == 0) return {.keepsRuns = true};
    int64_t run = kVectorBytes / widest;
    int64_t cost = ir::costOf(stmt.regions[0]->body);
    int64_t stateBytes = 0;
    for (const ir::Stmt* combine : std::views::join(pass.ordered)) {
      cost += kCopiesInScan * combine->cost;
      for (const Scalar field : narrowTypesOf(module_, *combine->as<ir::Combine>()))
        stateBytes += pipec::bytesOf(field);
      if (sumsFloats(combine))
        run = std::min<int64_t>(run, kLongestSumRun), most = std::min<int64_t>(most, kMostSumItems);
    }
    if (pass.phases.depth > 0) most = std::min(most, std::max(tuning_.teamScanBytes / stateBytes, run));
    if (pass.early.empty()) most = std::min(most, run);
    const int items = floorToPowerOfTwo(std::min({most, tuning_.mostTeamItems, Tuning::kTeamUnrolledCost / cost}));
    run = std::min<int64_t>(run, items);
    return {items / static_cast<int>(run), static_cast<int>(run), stateBytes > 0};
  }

 private:
  bool isFromOutside(ir::Value value) const {
    return module_.constantOf(value) || std::ranges::binary_search(rows_.inputs, value);
  }

  ir::Values handedOn() const {
    ir::Values buffers;
    for (const ir::Value result : rows_.results) buffers.push_back(module_.originOf(result));
    return buffers;
  }

  void findStreams(PassSchedule& pass, const ir::Stmt& shared) const {
    std::vector<Stream> common;
    for (const ir::Stmt* stmt : shared.regions[0]->body) {
      const auto* load = stmt->as<ir::Load>();
      const auto* store = stmt->as<ir::Store>();
      if (!load && !(store && module_.constantOf(store->guard) == 1)) continue;
      const ir::Value result = stmt->results[0];
      std::optional<Stream> stream =
          streamAt(module_, shared, load ? load->buffer : result, load ? load->index : store->index, result);
      if (!stream || std::abs(stream->step) != 1) continue;
      stream->once = load && load->once;
      const bool isRows =
          !std::ranges::all_of(llvm::make_first_range(stream->base), [&](ir::Value v) { return isFromOutside(v); });
      if (store) {
        pass.stores.emplace(stmt, *stream);
      } else {
        (!isFromOutside(load->buffer) ? pass.late : isRows ? pass.early : common).push_back(*stream);
      }
    }
    llvm::append_range(pass.early.empty() ? pass.early : pass.late, common);
  }

  const ir::Module& module_;
  const ir::Stmt& rows_;
  const Tuning& tuning_;
};

/// Gives the passes that take part, which must divide the row alike, and the streams that they hold.
std::pair<ir::Block, std::vector<Stream>> findHeld(TeamSchedule& schedule, const ir::Region& body) {
  using Key = std::tuple<ir::Value, ir::Value, int64_t, std::map<ir::Value, int64_t>, int64_t>;
  std::map<Key, std::pair<const ir::Stmt*, const Stream*>> firsts;
  ir::Block holders;
  std::vector<Stream> streams;
  for (const ir::Stmt* stmt : body.body) {
    if (!schedule.passes.contains(stmt)) continue;
    for (const Stream& stream : schedule.passes.at(stmt).early) {
      const Key key{stmt->operands[0], stream.buffer, stream.step, stream.base, stream.lowestOffset()};
      const auto [first, loaded] = firsts.try_emplace(key, stmt, &stream).first->second;
      if (first == stmt) continue;
      if (schedule.held.emplace(nameOf(*loaded), nameOf(*loaded)).second) streams.push_back(*loaded);
      schedule.held[nameOf(stream)] = nameOf(*loaded);
      holders.insert(holders.end(), {first, stmt});
    }
  }
  return {holders, streams};
}

}  // namespace

TeamSchedule::TeamSchedule(const ir::Module& module, const ir::Stmt& rows, const Tuning& tuning)
    : mostThreads(tuning.teamBlock), blocksPerMultiprocessor(std::max<int64_t>(tuning.teamResidency / mostThreads, 1)) {
  if (callsWideMaths(module, rows)) mostThreads = std::min(mostThreads, Tuning::kWideMathsTeamBlock);
  const Scheduler scheduler(module, rows, tuning);
  const ir::Block shared = ir::sharedPassesOf(*rows.regions[0]);
  for (const ir::Stmt* stmt : shared) {
    PassSchedule& pass = passes[stmt] = scheduler.schedule(*stmt);
    pass.shape = scheduler.shapeOf(pass, *stmt, tuning.teamBytes / std::max<int64_t>(scheduler.bytesOf(pass.early), 1));
    int64_t fields = 0;
    for (const ir::Stmt* combine : combinesOf(*stmt->as<ir::Pass>()))
      fields += std::ssize(combine->as<ir::Combine>()->initial);
    stateFields = std::max(stateFields, fields);
  }

  const auto [holders, streams] = findHeld(*this, *rows.regions[0]);
  int common = INT32_MAX;
  RoundShape shape{.run = INT32_MAX};
  for (const ir::Stmt* stmt : holders) {
    std::vector<Stream> loaded = streams;
    std::ranges::copy_if(passes[stmt].early, std::back_inserter(loaded),
                         [&](const Stream& s) { return !held.contains(nameOf(s)); });
    const RoundShape own = scheduler.shapeOf(passes[stmt], *stmt, tuning.heldBytes / scheduler.bytesOf(loaded));
    common = std::min(common, own.items());
    shape = {1, std::min(shape.run, own.run), shape.keepsRuns || own.keepsRuns};
  }
  shape.stripes = common / shape.run;
  for (const ir::Stmt* stmt : holders) passes[stmt].shape = shape;

  for (const ir::Stmt* stmt : holders.empty() ? shared : holders) {
    items = std::max<int64_t>(items, passes[stmt].shape.items());
    fewestItems = std::max<int64_t>(fewestItems, passes[stmt].shape.run);
  }
  if (items == 1 || !std::ranges::all_of(shared, [](const ir::Stmt* stmt) { return isStraight(*stmt); })) {
    items = tuning.loopingTeamItems;
    fewestItems = 1;
  }

  const ir::Bounds width = module.boundsOf(rows.as<ir::Pass>()->team.value().width);
  const bool holdsWidth = readsAgain() && width.most <= items * (hasWarps() ? mostThreads : kWarpSize);
  for (auto& [stmt, pass] : passes) {
    pass.hasOneRound =
        holdsWidth && pass.shape.items() >= items && module.boundsOf(stmt->operands[0]).most <= width.least;
  }
}

bool TeamSchedule::hasWarps() const { return stateFields <= kMostFieldsAmongWarps; }

}  // namespace pipec::codegen
