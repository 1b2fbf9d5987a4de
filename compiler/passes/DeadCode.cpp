#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// A script's `for` may be a fold whose checks are all that it does.
bool foldsWithChecks(const Pass& pass) {
  return std::ranges::any_of(pass.body.body, [](const Stmt* stmt) {
    const auto* combine = stmt->as<Combine>();
    return combine && combine->algebra == Algebra::Sequential && stmt->effects.fails;
  });
}

bool matters(const Stmt& stmt) {
  if (const auto* pass = stmt.as<Pass>()) return foldsWithChecks(*pass);
  if (const auto* combine = stmt.as<Combine>()) return combine->algebra == Algebra::Sequential && stmt.effects.fails;
  return !onlyComputes(stmt) && !stmt.positional && (stmt.effects.fails || stmt.effects.outputs);
}

class Sweeper {
 public:
  explicit Sweeper(Module& module) : module_(module) {}

  void sweep(Region& region) {
    live_.add(region.results);
    region.body = sweep(region.body);
  }

  Block sweep(const Block& block) {
    Block kept;
    for (const Stmt* stmt : block | std::views::reverse) {
      const bool used = live_.hasAnyOf(stmt->results);
      if (!used && !matters(*stmt)) continue;
      if (!stmt->regions.empty()) stmt = prune(*stmt);
      if (!used && !matters(*stmt)) continue;
      live_.add(stmt->operands);
      kept.push_back(stmt);
    }
    std::ranges::reverse(kept);
    return kept;
  }

 private:
  /// An `Accumulate` updates all the fields of a slot together, so it needs every buffer if one is read.
  void keepSlotsWhole(const Stmt& pass) {
    const Values& yielded = pass.regions[0]->results;
    std::unordered_set<const Stmt*> read;
    for (size_t i = 0; i < yielded.size(); ++i) {
      if (live_.has(pass.results[i]) && module_.definedBy<Accumulate>(yielded[i]))
        read.insert(module_.definitionOf(yielded[i]));
    }
    for (size_t i = 0; i < yielded.size(); ++i) {
      if (read.contains(module_.definitionOf(yielded[i]))) live_.add(pass.results[i]);
    }
  }

  const Stmt* prune(const Stmt& stmt) {
    if (stmt.is<Pass>()) keepSlotsWhole(stmt);
    // The results of these are what their regions yield, one for one. The others feed their state back.
    const bool separable = stmt.is<If>() || stmt.is<Map>() || stmt.is<Pass>();
    const auto whereLive = [&](const Values& values) {
      if (!separable) return values;
      Values kept;
      for (size_t i = 0; i < values.size(); ++i) {
        if (live_.has(stmt.results[i])) kept.push_back(values[i]);
      }
      return kept;
    };
    Node node = stmt.node;
    const Parts parts = partsOf(node);
    for (Region* region : parts.regions) {
      region->results = whereLive(region->results);
      sweep(*region);
    }
    Values results = whereLive(stmt.results);
    // A pass that tried another form of the statement may have left that as the definition.
    const auto isCurrent = [&](Value result) { return module_.definitionOf(result) == &stmt; };
    const bool isSame = results == stmt.results && std::ranges::all_of(results, isCurrent) &&
                        std::ranges::equal(parts.regions, stmt.regions, {}, &Region::body, &Region::body);
    return isSame ? &stmt : module_.add(std::move(node), std::move(results));
  }

  Module& module_;
  ValueSet live_;
};

}  // namespace

void removeDeadCode(Module& module) { module.body = Sweeper(module).sweep(module.body); }

Block neededFor(const Block& block, const Values& values, const std::function<bool(const Stmt&)>& isRoot) {
  ValueSet live(values);
  Block needed;
  for (const Stmt* stmt : block | std::views::reverse) {
    if (!live.hasAnyOf(stmt->results) && !isRoot(*stmt)) continue;
    live.add(stmt->inputs);
    needed.push_back(stmt);
  }
  std::ranges::reverse(needed);
  return needed;
}

Region withoutDeadCode(Module& module, Region region) {
  Sweeper(module).sweep(region);
  return region;
}

}  // namespace pipec::passes
