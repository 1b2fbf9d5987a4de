// Chooses which passes to merge, and moves the statements between them out of the way.
#include <algorithm>
#include <unordered_set>

#include "compiler/ir/Phases.h"
#include "compiler/passes/Merge.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// How far back a pass looks for a partner, which keeps compile time linear.
constexpr int kMaxCandidates = 32;
constexpr int kMaxDependentScans = 2;

/// What a kernel may grow to before it runs short of registers.
struct Budget {
  int64_t stateBytes;
  int64_t stores;
  int64_t cost;
};

/// A merge that saves storage is worth far more than one that only shares a launch and perhaps some loads.
constexpr Budget kSiblingBudget{160, 12, 1500};
constexpr Budget kConsumerBudget{640, 512, 20000};

bool uses(const Stmt& user, const Stmt& pass) {
  return std::ranges::any_of(pass.results, [&](Value value) { return std::ranges::binary_search(user.inputs, value); });
}

bool fits(const Module& module, const Region& body, const Budget& budget) {
  int64_t stateBytes = 0;
  for (const Stmt* stmt : body.body) {
    if (const auto* combine = stmt->as<Combine>()) {
      for (const Value field : combine->initial) stateBytes += std::max(4, bytesOf(module.scalarOf(field)));
    }
  }
  return stateBytes <= budget.stateBytes && std::ranges::count_if(body.body, &Stmt::is<Store>) <= budget.stores &&
         costOf(body.body) <= budget.cost && phasesOf(body).depth <= kMaxDependentScans;
}

/// The statements between two passes, sorted by which side of the merged pass they must go to.
struct Detour {
  Block before, after;
};

/// Nothing if the later pass needs one that needs the earlier pass.
std::optional<Detour> detour(const Stmt& earlier, std::span<const Stmt* const> between, const Stmt& later) {
  Detour sides;
  std::unordered_set<Value> late;
  bool checkIsLate = false;
  const auto needsLate = [&](const Stmt& stmt) {
    return std::ranges::any_of(stmt.inputs, [&](Value input) { return late.contains(input); });
  };
  for (const Stmt* stmt : between) {
    // Code that overtook a failed check could report a false error, or never end.
    const bool isLate = uses(*stmt, earlier) || needsLate(*stmt) || (checkIsLate && !stmt->effects.speculatable());
    (isLate ? sides.after : sides.before).push_back(stmt);
    if (!isLate) continue;
    late.insert(stmt->results.begin(), stmt->results.end());
    checkIsLate |= stmt->effects.fails && !stmt->is<Pass>();
  }
  const bool reliesOnChecks = later.effects.loops || (later.effects.fails && uses(later, earlier));
  if (needsLate(later) || (checkIsLate && reliesOnChecks)) return std::nullopt;
  return sides;
}

class Fuser {
 public:
  /// Works on passes that stand in another's body if `nestedOnes`, else on the others.
  Fuser(Module& module, bool nestedOnes) : module_(module), merger_(module), nestedOnes_(nestedOnes) {}

  Block run(Block block, bool nested) {
    if (nested == nestedOnes_) {
      // Consumers go first: a producer that has joined a sibling may no longer be able to join its consumer.
      block = fuse(fuse(block, true), false);
    }
    for (const Stmt*& stmt : block) {
      if (stmt->regions.empty() || !stmt->effects.passes) continue;
      Node node = stmt->node;
      for (Region* region : partsOf(node).regions)
        region->body = run(region->body, nested || stmt->is<Pass>() || stmt->is<Sort>());
      stmt = module_.add(std::move(node), stmt->results);
    }
    return block;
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
    for (size_t place = block.size(); place-- > 0 && !block[place]->effects.outputs;) {
      if (!block[place]->is<Pass>()) continue;
      if ((!consumersOnly || uses(later, *block[place])) && joinAt(block, place, later)) return true;
      if (++candidates == kMaxCandidates) break;
    }
    return false;
  }

  bool joinAt(Block& block, size_t place, const Stmt& later) {
    const Stmt& earlier = *block[place];
    const std::optional<Alignment> alignment = align(module_, earlier, later);
    if (!alignment) return false;
    const std::optional<Detour> sides = detour(earlier, std::span(block).subspan(place + 1), later);
    if (!sides) return false;
    if (!nestedOnes_ && phasesOf(*earlier.regions[0]).sequential != phasesOf(*later.regions[0]).sequential)
      return false;

    Merged merged = merger_.merge(earlier, later, *alignment);
    if (!nestedOnes_ && !fits(module_, merged.pass.body, uses(later, earlier) ? kConsumerBudget : kSiblingBudget)) {
      return false;
    }
    merged.preamble.push_back(module_.add(std::move(merged.pass), join(earlier.results, later.results)));
    block.resize(place);
    for (const Block& part : {sides->before, merged.preamble, sides->after}) {
      block.insert(block.end(), part.begin(), part.end());
    }
    return true;
  }

  Module& module_;
  Merger merger_;
  bool nestedOnes_;
};

}  // namespace

void fuseKernels(Module& module) { module.body = Fuser(module, false).run(module.body, false); }

void fuseNestedPasses(Module& module) { module.body = Fuser(module, true).run(module.body, false); }

}  // namespace pipec::passes
