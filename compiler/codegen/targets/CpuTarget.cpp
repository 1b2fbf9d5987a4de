// A pass on the CPU. Each block takes one stretch of positions, fixed by the length alone. For each phase of scans it
// totals its stretch, waits for the block before it and passes the sum on; the next sweep starts from there.
#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/Targets.h"
#include "compiler/codegen/cpu/CpuEmitter.h"
#include "compiler/codegen/cpu/RowPass.h"
#include "compiler/codegen/cpu/Sweep.h"
#include "compiler/codegen/keys/Claims.h"
#include "compiler/codegen/sort/Sorts.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

constexpr uint32_t kPosted = 1;

class PassKernel {
 public:
  PassKernel(Emitter& k, const ir::Module& module, const plan::Kernel& kernel, const Tuning& tuning)
      : k_(k),
        kernel_(kernel),
        prologue_(k, module, kernel),
        phases_(ir::phasesOf(prologue_.pass.body)),
        scans_(productOf(prologue_.scope, phases_.scans)),
        reductions_(productOf(prologue_.scope, phases_.reductions)) {
    const ir::Effects effects = ir::effectsOf(prologue_.pass.body.body);
    shape_.tileItems = effects.loops || effects.passes ? tuning.loopingChunk : tuning.chunk;
    shape_.tables = privateTablesOf(module, *kernel.pass);
    shape_.waves = phases_.scans.empty() ? Tuning::kCpuWaves : 0;
    shape_.zeroedWordsPerTile = halfWordsOf(scans_.identity);
    const bool isShort = std::cmp_less_equal(module.boundsOf(prologue_.pass.length).most, Tuning::kShortLength);
    size_t statements = 0;
    ir::walk(prologue_.pass.body.body, [&](const ir::Stmt&) { ++statements; });
    lanes_ = isShort || statements > Tuning::kLongestVectorBody ? 0 : tuning.lanes;
    // Loops make even a short pass worth the time to compile.
    if (phases_.scans.empty() && statements <= Tuning::kLongestVectorBody && (effects.passes || !isShort))
      byLanes_ = LaneSchedule::of(module, *kernel.pass, tuning);
    // A later sweep reads the batch of the first. A block with tables or with memory of its own may have several tiles.
    const bool fitsBatch = phases_.scans.empty() || (!shape_.tables && !kernel.prologue.memory);
    if (lanes_ > 0 && !byLanes_ && fitsBatch) batched_ = BatchedWork::of(module, *kernel.pass, phases_);
    if (batched_) shape_.tileItems = std::min(shape_.tileItems, tuning.batch);
    batchSize_ = phases_.scans.empty() ? tuning.batch : shape_.tileItems;
  }

  plan::LaunchShape emit() {
    const Value length = prologue_.length;
    const Value share = groupsOf(groupsOf(length, shape_.tileItems), k_.blocks()) * shape_.tileItems;
    const Value first = min(k_.block() * share, length);
    const Interior interior(prologue_.scope.module(), *kernel_.pass);
    Value positions = min(share, length - first);
    if (prologue_.verdict) positions = select(!prologue_.verdict->precedes(first), positions, 0);
    PrivateSlots slots(prologue_.scope, prologue_.pass.body, positions);
    Chunk chunk{prologue_, phases_, interior, slots, first, first + positions, lanes_, false, byLanes_.get()};
    std::optional<Batch> batch;
    if (batched_) chunk.batch = &batch.emplace(prologue_.scope, interior, *batched_, batchSize_);

    // A block's share of scratch memory holds its totals, and then its tables.
    const int64_t totalWords = std::ssize(reductions_.identity);
    shape_.scratchWordsPerBlock = totalWords + slots.poolWords();
    slots.begin([&](Value block) { return scratch() + ((block * shape_.scratchWordsPerBlock) + totalWords); });

    States prefixes, totals;
    for (int phase = 0; phase < phases_.depth; ++phase) {
      ir::Block combines = inPhase(phases_.reductions, phase);
      std::ranges::copy(scansOf(phase), std::back_inserter(combines));
      totals.merge(sweep(chunk, phase, prefixes, combines));
      prefixes.merge(chain(phase, totals));
      if (const ir::Value enough = prologue_.pass.enough) {
        const Value kept = prefixes.at(combines[0])[0] + totals.at(combines[0])[0];
        k_.when((positions > 0) & (kept >= prologue_.scope[enough]), [&] { prologue_.verdict->reach(first); });
      }
    }
    const ir::Block reductions = inPhase(phases_.reductions, phases_.depth);
    if (prologue_.verdict && phases_.depth == 0) {
      totals = splitStates(reductions, sweepUntilDecided(chunk));
    } else {
      k_.when(lastPhaseMatters(totals), [&] { totals.merge(sweep(chunk, phases_.depth, prefixes, reductions)); });
    }
    slots.end();
    if (kernel_.hasEpilogue() || slots.poolWords() > 0) finish(joinStates(phases_.reductions, totals), slots);
    return shape_;
  }

 private:
  ir::Block inPhase(ir::Block statements, int phase) const {
    std::erase_if(statements, [&](const ir::Stmt* stmt) { return phases_.phaseOf.at(stmt) != phase; });
    return statements;
  }

  ir::Block scansOf(int phase) const { return inPhase(phases_.scans, phase); }

  Values sweepUntilDecided(Chunk chunk) const {
    const Value end = chunk.end;
    const Var next(chunk.first);
    const Vars totals(reductions_.identity);
    k_.repeat([&] {
      chunk.first = next.get();
      next.set(chunk.end = min(chunk.first + shape_.tileItems, end));
      totals.set(
          reductions_.combine(totals.get(), joinStates(phases_.reductions, sweep(chunk, 0, {}, phases_.reductions))));
      Value decides = k_.boolean(true);
      for (const auto [total, identity] : llvm::zip_equal(totals.get(), reductions_.identity))
        decides = decides & (total != identity);
      k_.when(decides, [&] { prologue_.verdict->reach(chunk.first); });
      return (next.get() < end) & !decides & !prologue_.verdict->precedes(next.get());
    });
    return totals.get();
  }

  /// False if all that the last phase does is to store for filters that keep nothing of this stretch.
  Value lastPhaseMatters(const States& totals) const {
    const ir::Module& module = prologue_.scope.module();
    Value matters = k_.boolean(false);
    for (const ir::Stmt* stmt : inPhase(prologue_.pass.body.body, phases_.depth)) {
      if (!stmt->positional && stmt->effects.speculatable()) continue;
      const auto* store = stmt->as<ir::Store>();
      const auto count = std::ranges::find_if(phases_.scans, [&](const ir::Stmt* scan) {
        return store && ir::isCount(module, *scan->as<ir::Combine>()) && scan->as<ir::Combine>()->guard == store->guard;
      });
      if (count == phases_.scans.end()) return k_.boolean(true);
      matters = matters | (totals.at(*count)[0] > 0);
    }
    return matters;
  }

  /// Box n holds the totals of all blocks up to and including n.
  Mailboxes mailboxes(int phase) const {
    Pointer words = k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kZeroed));
    for (int earlier = 0; earlier < phase; ++earlier)
      words = words + halfWordsOf(productOf(prologue_.scope, scansOf(earlier)).identity);
    return {words, shape_.zeroedWordsPerTile, productOf(prologue_.scope, scansOf(phase)).identity};
  }

  /// Gives the totals of all earlier blocks.
  States chain(int phase, const States& own) {
    const ir::Block scans = scansOf(phase);
    const Monoid monoid = productOf(prologue_.scope, scans);
    const Mailboxes boxes = mailboxes(phase);
    const Vars prefix(monoid.identity);
    k_.when(k_.block() > 0, [&] {
      k_.repeat([&] {
        const Mailboxes::Letter letter = boxes.peek(k_.block() - 1);
        prefix.set(letter.state);
        const Value missing = letter.tag != kPosted;
        k_.when(missing, [&] { k_.pause(); });
        return missing;
      });
    });
    boxes.post(k_.block(), kPosted, monoid.combine(prefix.get(), joinStates(scans, own)));
    return splitStates(scans, prefix.get());
  }

  Pointer scratch() const { return k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kScratch)); }

  void finish(const Values& own, const PrivateSlots& slots) {
    const Partials partials(scratch(), shape_.scratchWordsPerBlock);
    partials.put(k_.block(), 0, own);
    k_.when(arrive(k_, slotOf(k_, kernel_.arrivals), k_.blocks()), [&] {
      slots.combinePools();
      const Vars reduced(reductions_.identity);
      k_.loop(k_.i64(0), k_.blocks(), 1,
              [&](Value block) { reduced.set(reductions_.combine(reduced.get(), partials.get(block, 0, own))); });
      States totals = splitStates(phases_.reductions, reduced.get());
      for (int phase = 0; phase < phases_.depth; ++phase) {
        totals.merge(splitStates(scansOf(phase), mailboxes(phase).peek(k_.blocks() - 1).state));
      }
      runEpilogue(k_, prologue_.scope.module(), kernel_, totals);
    });
  }

  Emitter& k_;
  const plan::Kernel& kernel_;
  Prologue prologue_;
  ir::Phases phases_;
  Monoid scans_, reductions_;
  plan::LaunchShape shape_;
  int64_t lanes_;
  std::unique_ptr<LaneSchedule> byLanes_;
  std::optional<BatchedWork> batched_;
  int64_t batchSize_;
};

class CpuTarget final : public plan::Target {
 public:
  CpuTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings)
      : unit_(unit), module_(module), settings_(settings) {}

  plan::LaunchShape generate(const plan::Kernel& kernel) override {
    CpuEmitter k(unit_, kernel.name, settings_.fastMath);
    plan::LaunchShape shape;
    if (isSerial(kernel)) {
      runSerialKernel(k, module_, kernel);
    } else if (!ir::sharedPassesOf(*kernel.pass->regions[0]).empty()) {
      shape = emitCpuRowPass(k, module_, kernel, settings_.tuning);
    } else {
      shape = PassKernel(k, module_, kernel, settings_.tuning).emit();
    }
    k.finish();
    return shape;
  }

  void planSort(plan::Context& context, const ir::Stmt& sort) override { planCpuSort(context, sort, unit_, settings_); }

  void planClaim(plan::Context& context, const ir::Stmt& claim) override {
    planCpuClaim(context, claim, unit_, settings_);
  }

 private:
  backend::Unit& unit_;
  const ir::Module& module_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<plan::Target> makeCpuTarget(backend::Unit& unit, const ir::Module& module, const Settings& settings) {
  return std::make_unique<CpuTarget>(unit, module, settings);
}

}  // namespace pipec::codegen
