#include "compiler/codegen/team/SharedPass.h"

#include <algorithm>
#include <deque>

#include "compiler/codegen/RowRun.h"
#include "compiler/codegen/team/Round.h"
#include "compiler/codegen/team/RoundScan.h"

namespace pipec::codegen {
namespace {

class SharedPass {
 public:
  SharedPass(GpuEmitter& k, const Team& team, const TeamSchedule& schedule, const Evaluator& row,
             const ir::Stmt& shared, HeldRound& held)
      : k_(k),
        team_(team),
        heldAs_(schedule.held),
        held_(held),
        row_(row),
        pass_(*shared.as<ir::Pass>()),
        schedule_(schedule.passes.at(&shared)),
        shape_(schedule_.shape) {
    for (const ir::Stmt* stmt : schedule_.unordered)
      running_.try_emplace(stmt, row, *stmt, row[stmt->as<ir::Combine>()->initial]);
    for (const ir::Block& combines : schedule_.ordered) carries_.emplace_back(productOf(row, combines).identity);
  }

  States run(Value active) {
    const Round round(k_, team_, shape_, row_[pass_.length], active);
    const auto isLast = [&] { return schedule_.hasOneRound ? k_.boolean(true) : round.isLast(); };
    const Value isOnlyRound = isLast();
    k_.repeat([&] {
      runRound(round, isOnlyRound);
      const Value goesOn = !isLast();
      k_.when(goesOn, [&] { round.advance(); });
      return goesOn;
    });
    States totals = unorderedTotals();
    for (const auto [combines, carry] : llvm::zip_equal(schedule_.ordered, carries_))
      totals.merge(splitStates(combines, carry.get()));
    return totals;
  }

 private:
  /// The streams of one round, by their names.
  struct Strands {
    std::map<ir::Value, Values> early;
    std::map<ir::Value, Strand> others;
  };

  void runRound(const Round& round, Value isOnlyRound) {
    Strands strands;
    for (const Stream& stream : schedule_.early) strands.early[nameOf(stream)] = loadEarly(stream, round, isOnlyRound);
    for (const Stream& stream : schedule_.late) strands.others.try_emplace(nameOf(stream), k_, row_, stream, round);
    for (const auto& entry : schedule_.stores)
      strands.others.try_emplace(nameOf(entry.second), k_, row_, entry.second, round);
    const bool scans = std::ranges::any_of(schedule_.ordered, std::not_fn(&ir::Block::empty));
    const bool defersChecks = !scans && shape_.items() > 1 && ir::effectsOf(pass_.body.body).fails;
    const std::optional<Var> failed = defersChecks ? std::optional(Var(k_.boolean(false))) : std::nullopt;
    scans ? runStripes(round, strands, 0, shape_.stripes, failed) : runStripesFrom(0, round, strands, failed);
    flush(running_);
    if (failed) k_.rarely(failed->get(), [&] { reportFailure(round); });
  }

  /// One by one, until the thread has no more items.
  void runStripesFrom(int stripe, const Round& round, const Strands& strands, const std::optional<Var>& failed) const {
    if (stripe == shape_.stripes) return;
    k_.when(round.count() > int64_t{stripe} * shape_.run, [&] {
      runStripes(round, strands, stripe, 1, failed);
      runStripesFrom(stripe + 1, round, strands, failed);
    });
  }

  Values loadEarly(const Stream& stream, const Round& round, Value isOnlyRound) {
    const auto load = [&] { return Strand(k_, row_, stream, round).load(0, shape_.stripes); };
    const auto first = heldAs_.find(nameOf(stream));
    if (first == heldAs_.end()) return load();
    if (first->second == nameOf(stream)) return held_.emplace(first->second, load()).first->second.get();
    const Vars& words = held_.at(first->second);
    k_.when(!isOnlyRound, [&] { words.set(load()); });
    return words.get();
  }

  void reportFailure(const Round& round) const {
    plainLoop(round.count(), [&](Value number) {
      Evaluator item = row_.inner();
      item.bind(pass_.body.params[0], round.first() + round.offsetOf(number).to(Scalar::I64));
      for (const ir::Stmt* stmt : pass_.body.body) {
        if (!stmt->positional) item.run(*stmt);
      }
    });
  }

  std::vector<RoundItem> itemsOf(const Round& round, const Strands& strands, int firstStripe, int stripes) const {
    std::vector<RoundItem> items;
    const int first = firstStripe * shape_.run;
    for (int stripe = firstStripe; stripe < firstStripe + stripes; ++stripe) {
      for (const Value offset : round.offsetsInStripe(stripe)) {
        RoundItem& item = items.emplace_back(RoundItem{row_.inner(), round.count() > first + std::ssize(items)});
        item.values.bind(pass_.body.params[0], round.first() + offset.to(Scalar::I64));
      }
    }
    const auto bind = [&](const Stream& stream, const Values& words, int skipped) {
      for (int i = 0; i < std::ssize(items); ++i)
        items[i].values.bind(nameOf(stream), unpack(row_.module(), stream, shape_, words, skipped + i));
    };
    for (const Stream& stream : schedule_.early) bind(stream, strands.early.at(nameOf(stream)), first);
    for (const Stream& stream : schedule_.late)
      bind(stream, strands.others.at(nameOf(stream)).load(firstStripe, stripes), 0);
    return items;
  }

  void runStripes(const Round& round, const Strands& strands, int firstStripe, int stripes,
                  const std::optional<Var>& failed) const {
    std::vector<RoundItem> items = itemsOf(round, strands, firstStripe, stripes);
    for (int phase = 0; phase <= schedule_.phases.depth; ++phase) {
      for (const auto [i, item] : llvm::enumerate(items)) {
        if (failed) item.values.deferChecks(*failed);
        compute(item, phase);
        if (((firstStripe * shape_.run) + i + 1) % Running::kRun == 0) flush(running_);
        if ((i + 1) % shape_.run == 0)
          store(strands, firstStripe + static_cast<int>(i / shape_.run),
                std::span(items).subspan(i + 1 - shape_.run, shape_.run), phase);
      }
      if (!schedule_.ordered[phase].empty()) scan(items, phase);
    }
  }

  void compute(RoundItem& item, int phase) const {
    Evaluator& values = item.values;
    for (const ir::Stmt* stmt : pass_.body.body) {
      if (schedule_.phases.phaseOf.at(stmt) != phase || schedule_.stores.contains(stmt)) continue;
      if (!stmt->positional) {
        values.runWhere(item.active, *stmt);
      } else if (running_.contains(stmt)) {
        k_.when(item.active, [&] { running_.at(stmt).advance(values, k_.boolean(true)); });
      } else {
        writeTogether(values, *stmt, item.active);
      }
    }
  }

  void store(const Strands& strands, int stripe, std::span<const RoundItem> run, int phase) const {
    for (const ir::Stmt* stmt : pass_.body.body) {
      if (schedule_.phases.phaseOf.at(stmt) != phase || !schedule_.stores.contains(stmt)) continue;
      Values items;
      for (const RoundItem& item : run) items.push_back(item.values[stmt->as<ir::Store>()->item]);
      strands.others.at(stmt->results[0]).store(stripe, items);
    }
  }

  void scan(std::span<RoundItem> items, int phase) const {
    const ir::Block& combines = schedule_.ordered[phase];
    std::deque<RoundScan> scans;
    Values own;
    for (const ir::Stmt* stmt : combines)
      own = join(own, scans.emplace_back(k_, team_.lanes(), row_, *stmt, items, shape_.run).total());
    const RoundPrefix prefix = team_.prefixOf(productOf(row_, combines), carries_[phase].get(), own);
    carries_[phase].set(prefix.total);
    const States outer = splitStates(combines, prefix.outer);
    const States inner = splitStates(combines, prefix.inner);
    for (const auto [stmt, scan] : llvm::zip_equal(combines, scans)) {
      if (llvm::is_contained(schedule_.phases.scans, stmt)) scan.resume(outer.at(stmt), inner.at(stmt));
    }
  }

  States unorderedTotals() const {
    const ir::Block& combines = schedule_.unordered;
    if (combines.empty()) return {};
    Values own;
    for (const ir::Stmt* stmt : combines) own = join(own, running_.at(stmt).flushed().get());
    const bool isExact = std::ranges::all_of(
        combines, [](const ir::Stmt* s) { return s->as<ir::Combine>()->algebra == ir::Algebra::Exact; });
    const Narrow narrow(row_, combines);
    const Values ofPart = narrow.widen(team_.totalOfLanes(narrow.monoid(), narrow.from(own), isExact));
    return splitStates(combines, team_.totalOfParts(productOf(row_, combines), ofPart, isExact));
  }

  GpuEmitter& k_;
  const Team& team_;
  const std::map<ir::Value, ir::Value>& heldAs_;
  HeldRound& held_;
  const Evaluator& row_;
  const ir::Pass& pass_;
  const PassSchedule& schedule_;
  const RoundShape& shape_;
  RunningStates running_;
  std::vector<Vars> carries_;  ///< By phase: the ordered states at the start of the round.
};

}  // namespace

States runByTeam(GpuEmitter& k, const Team& team, const TeamSchedule& schedule, const Evaluator& row,
                 const ir::Stmt& shared, Value active, HeldRound& held) {
  return SharedPass(k, team, schedule, row, shared, held).run(active);
}

}  // namespace pipec::codegen
