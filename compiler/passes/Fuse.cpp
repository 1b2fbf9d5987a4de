// Chooses which passes to merge, and moves the statements between them out of the way.

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Sums.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Merge.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

std::string_view wordsFor(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::Threads: return "their threads differ";
    case Obstacle::Lengths: return "their lengths may differ";
    case Obstacle::NeedsTotal: return "it needs a total that is known only when that ends";
    case Obstacle::NeedsArray: return "it needs an array that is complete only when that ends";
    case Obstacle::Pinned: return "the script stores the array between them";
    case Obstacle::OtherPositions: return "it reads that one's result at other positions than its own";
    case Obstacle::LateInput: return "it needs something that is computed, or checked, only when that ends";
    case Obstacle::Fold: return "one is a fold, which runs in one thread";
    case Obstacle::Tables: return "both need shared memory for their slots";
    case Obstacle::Division: return "one divides its work by the items of its rows, and the other by positions";
    case Obstacle::LongRows: return "a row may be too long to finish both in one place";
    case Obstacle::OverBudget: break;
  }
  return "one kernel would have too many scans in a row, or too much to keep in registers";
}

/// Whether each warp needs tables of its own. They take all the room there is, and a fixed share of the positions.
bool needsTables(const Module& module, const Block& body) {
  return std::ranges::any_of(
      body, [&](const Stmt* stmt) { return stmt->is<Accumulate>() && !isAtomic(module, *stmt->as<Accumulate>()); });
}

bool fits(const Module& module, const Region& body, const tuning::KernelBudget& budget) {
  int64_t stateBytes = 0;
  for (const Stmt* stmt : body.body) {
    if (const auto* combine = stmt->as<Combine>()) {
      for (const Scalar field : narrowTypesOf(module, *combine)) stateBytes += std::max(4, bytesOf(field));
    }
  }
  return stateBytes <= budget.stateBytes && std::ranges::count_if(body.body, &Stmt::is<Store>) <= budget.stores &&
         costOf(body.body) <= budget.cost &&
         phasesOf(body).depth <= (needsTables(module, body.body) ? 0 : tuning::kMaxDependentScans);
}

/// A pass over rows takes in the plain code that follows it for each row, and rows that are divided as its own are.
bool divideAlike(const Module& module, const Pass& first, const Pass& second) {
  if (expandsRows(first) || expandsRows(second)) return false;
  const bool bothByRows = !sharedPassesOf(second.body).empty();
  if (sharedPassesOf(first.body).empty()) return !bothByRows;
  if (!onlyStores(second.body) || first.length != second.length) return false;
  return !bothByRows || (first.team == second.team && (!first.team || module.constantOf(first.team->bytes) == 0));
}

/// The statements between two passes, sorted by which side of the merged pass they must go to.
struct Detour {
  Block before, after;
};

/// Whether the pass writes into a buffer that the other statement reads. To overtake that would cost a copy.
bool overwrites(const Stmt& pass, const Stmt& reader) {
  return std::ranges::any_of(pass.regions[0]->body, [&](const Stmt* write) {
    return write->positional && std::ranges::binary_search(reader.inputs, intoOf(*write, 0));
  });
}

/// Nothing if the later pass needs one that needs the earlier pass.
std::optional<Detour> detour(const Stmt& earlier, std::span<const Stmt* const> between, const Stmt& later) {
  Detour sides;
  ValueSet late;
  bool checkIsLate = false;
  for (const Stmt* stmt : between) {
    // Code that overtook a failed check could report a false error, or never end.
    const bool isLate =
        uses(*stmt, earlier) || late.hasAnyOf(stmt->inputs) || (checkIsLate && !stmt->effects.speculatable());
    (isLate ? sides.after : sides.before).push_back(stmt);
    if (!isLate) continue;
    late.add(stmt->results);
    checkIsLate |= stmt->effects.fails && !stmt->is<Pass>();
  }
  const bool reliesOnChecks = later.effects.loops || (later.effects.fails && uses(later, earlier));
  if (late.hasAnyOf(later.inputs) || (checkIsLate && reliesOnChecks)) return std::nullopt;
  if (std::ranges::any_of(sides.after, [&](const Stmt* stmt) { return overwrites(later, *stmt); })) return std::nullopt;
  return sides;
}

struct Fusion {
  Detour sides;
  Merged merged;
};

class Fuser {
 public:
  /// Works on passes that stand in another's body if `nestedOnes`, else on the others.
  Fuser(Module& module, bool nestedOnes) : module_(module), merger_(module), nestedOnes_(nestedOnes) {}

  Block run(const Region& region, bool nested) {
    Block block = region.body;
    if (nested == nestedOnes_) {
      countUsers(region);
      // Consumers go first: a producer that has joined a sibling may no longer be able to join its consumer.
      do {
        consumersTaken_.clear();
        hasLeftConsumers_ = false;
        block = fuse(block, true);
      } while (hasLeftConsumers_);
      block = fuse(block, false);
    }
    for (const Stmt*& stmt : block) {
      if (stmt->regions.empty() || !stmt->effects.passes) continue;
      Node node = stmt->node;
      for (Region* inner : partsOf(node).regions) {
        inner->body = run(*inner, nested || isSweep(*stmt));
      }
      stmt = module_.add(std::move(node), stmt->results);
    }
    return block;
  }

  void countUsers(const Region& region) {
    for (const Value result : region.results) ++users_[result];
    for (const Stmt* stmt : region.body) {
      for (const Value input : stmt->inputs) ++users_[input];
    }
  }

  std::variant<Fusion, Obstacle> attempt(const Stmt& earlier, std::span<const Stmt* const> between, const Stmt& later) {
    const auto alignment = align(module_, earlier, later);
    if (const auto* obstacle = std::get_if<Obstacle>(&alignment)) return *obstacle;
    std::optional<Detour> sides = detour(earlier, between, later);
    if (!sides) return Obstacle::LateInput;
    const Region& first = *earlier.regions[0];
    const Region& second = *later.regions[0];
    if (!nestedOnes_ && phasesOf(first).sequential != phasesOf(second).sequential) return Obstacle::Fold;
    if (!nestedOnes_ && needsTables(module_, first.body) && needsTables(module_, second.body)) return Obstacle::Tables;
    const bool byRows = !sharedPassesOf(first).empty();
    if (!divideAlike(module_, *earlier.as<Pass>(), *later.as<Pass>())) return Obstacle::Division;
    Merged merged = merger_.merge(earlier, later, std::get<Alignment>(alignment));
    if (byRows) merged.pass.body = withNestedPassesFused(module_, merged.pass.body);
    if (!merged.pass.team && sharedPassesOf(merged.pass.body).size() > 1) return Obstacle::LongRows;
    if (!nestedOnes_ && !affordable(merged.pass.body, earlier, later)) return Obstacle::OverBudget;
    return Fusion{*std::move(sides), std::move(merged)};
  }

 private:
  Block fuse(const Block& block, bool consumersOnly) {
    Block fused;
    for (const Stmt* stmt : block) {
      if (!stmt->is<Pass>() || !joinEarlier(fused, *stmt, consumersOnly)) fused.push_back(stmt);
    }
    return fused;
  }

  bool joinEarlier(Block& block, const Stmt& later, bool consumersOnly) {
    int candidates = 0;
    // What the later pass needs by way of the statements that have been passed over.
    ValueSet indirect;
    for (size_t place = block.size(); place-- > 0 && !block[place]->effects.outputs;) {
      const Stmt& earlier = *block[place];
      const bool isFar = indirect.hasAnyOf(earlier.results);
      const bool isUsed = uses(later, earlier);
      if (earlier.is<Pass>() && !isFar && (isUsed || (!consumersOnly && refusals_[&earlier] < tuning::kMaxRefusals))) {
        if (consumersOnly && consumersTaken_[&earlier] == tuning::kMaxConsumersInATurn) {
          hasLeftConsumers_ = true;
          return false;
        }
        if (joinAt(block, place, later)) return true;
      }
      if (earlier.is<Pass>() && ++candidates == tuning::kMaxCandidates) break;
      if (isFar || isUsed) indirect.add(earlier.inputs);
    }
    return false;
  }

  bool joinAt(Block& block, size_t place, const Stmt& later) {
    const Stmt& earlier = *block[place];
    auto outcome = attempt(earlier, std::span(block).subspan(place + 1), later);
    if (const auto* obstacle = std::get_if<Obstacle>(&outcome)) {
      if (*obstacle == Obstacle::OverBudget && later.cost <= earlier.cost) ++refusals_[&earlier];
      return false;
    }
    auto& [sides, merged] = std::get<Fusion>(outcome);
    for (const Value result : earlier.results) users_[result] -= std::ranges::count(later.inputs, result);
    merged.preamble.push_back(module_.add(std::move(merged.pass), join(earlier.results, later.results)));
    consumersTaken_[merged.preamble.back()] = consumersTaken_[&earlier] + 1;
    block.resize(place);
    for (const Block& part : {sides.before, merged.preamble, sides.after}) {
      block.insert(block.end(), part.begin(), part.end());
    }
    return true;
  }

  /// Judges the merged body by what will be left of it, once the stores that only `later` reads are gone.
  bool affordable(const Region& body, const Stmt& earlier, const Stmt& later) {
    const Values names = join(earlier.results, later.results);
    Values results;
    for (size_t i = 0; i < names.size(); ++i) {
      if (users_[names[i]] > std::ranges::count(later.inputs, names[i])) results.push_back(body.results[i]);
    }
    const Block needed = neededFor(body.body, results, [](const Stmt& stmt) { return stmt.effects.fails; });
    return fits(module_, {body.params, needed, results},
                uses(later, earlier) ? tuning::kConsumerBudget : tuning::kSiblingBudget);
  }

  Module& module_;
  /// At least as many as the statements that use each value.
  std::unordered_map<Value, int64_t> users_;
  std::unordered_map<const Stmt*, int> consumersTaken_, refusals_;
  bool hasLeftConsumers_ = false;
  Merger merger_;
  bool nestedOnes_;
};

void fuseAll(Module& module, bool nestedOnes) {
  module.body = Fuser(module, nestedOnes).run({{}, module.body, {}}, false);
  // Both parts of a merged pass may yield one value, which rebuilding gives one name.
  rewriteModule<Rewriter>(module);
  removeDeadCode(module);
}

}  // namespace

std::string_view obstacleBetween(Module& module, const Region& region, size_t earlier, size_t later) {
  const Block& block = region.body;
  const auto between = std::span(block).subspan(earlier + 1, later - earlier - 1);
  if (block[earlier]->is<Sort>() || block[later]->is<Sort>()) return "a sort takes and gives whole arrays";
  if (block[earlier]->is<Claim>() || block[later]->is<Claim>()) return "a table of keys is filled on its own";
  if (block[earlier]->is<Launch>() || block[later]->is<Launch>()) return "an `extern` kernel runs on its own";
  if (effectsOf({between.begin(), between.end()}).outputs) return "the script prints between them";
  Fuser fuser(module, false);
  fuser.countUsers(region);
  const auto outcome = fuser.attempt(*block[earlier], between, *block[later]);
  const auto* obstacle = std::get_if<Obstacle>(&outcome);
  return obstacle ? wordsFor(*obstacle) : "too many other stages stand between them";
}

void fuseKernels(Module& module) {
  for (int round = 0; round < tuning::kFusionRounds; ++round) fuseAll(module, false);
}

void fuseNestedPasses(Module& module) { fuseAll(module, true); }

Region withNestedPassesFused(Module& module, Region body) {
  body.body = Fuser(module, true).run(body, true);
  return body;
}

}  // namespace pipec::passes
