// A loop has no length to guard by, and its body runs at least once. So what leaves it needs no guard: either the first
// round is sure to run it, or it is harmless.
#include <algorithm>
#include <unordered_set>

#include "compiler/ir/Rewriter.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Work.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Each round would have to copy such a buffer before it could change it, which is slower than to fill a new one.
bool onlyFills(const Stmt& stmt) {
  return stmt.is<Pass>() && !stmt.effects.loads && !holds<Combine>(stmt.regions[0]->body);
}

class LoopExtractor : public Rewriter {
 public:
  using Rewriter::Rewriter;

  Region extractFrom(const Region& body) {
    varying_.add(body.params);
    search(body.body, /*isSure=*/true);
    const Block leaving = neededFor(invariants_, {}, [](const Stmt& stmt) { return !stmt.effects.speculatable(); });
    if (leaving.empty()) return body;
    run(leaving);
    moved_.insert(leaving.begin(), leaving.end());
    return b_.region(m_.typesOf(body.params), [&](const Values& state) { return apply(body, state); });
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    return moved_.contains(&stmt) ? mapped(stmt.results) : Rewriter::rewrite(stmt);
  }

 private:
  void search(const Block& block, bool isSure) {
    for (const Stmt* stmt : block) {
      if (!varying_.hasAnyOf(stmt->inputs) && mayLeave(*stmt, isSure)) {
        invariants_.push_back(stmt);
        continue;
      }
      if (stmt->is<If>()) {
        for (const Region* arm : stmt->regions) search(arm->body, false);
      }
      varying_.add(stmt->results);
      passed_ |= stmt->effects;
    }
  }

  bool mayLeave(const Stmt& stmt, bool isSure) const {
    const Effects& effects = stmt.effects;
    if (effects.speculatable()) return true;
    if (effects.outputs || stmt.results.empty() || onlyFills(stmt)) return false;
    // A failure must not come before a print, nor a long wait before the check that would have prevented it.
    if (effects.fails && (!isSure || passed_.outputs)) return false;
    return endsSoon(m_, {&stmt}) || (isSure && !passed_.fails && !passed_.outputs);
  }

  ValueSet varying_;
  Effects passed_;  ///< Of the statements so far that stay.
  Block invariants_;
  std::unordered_set<const Stmt*> moved_;
};

}  // namespace

Region hoistInvariants(Builder& builder, const Loop& loop) {
  const Effects effects = effectsOf(loop.body.body);
  return effects.passes || effects.loops ? LoopExtractor(builder).extractFrom(loop.body) : loop.body;
}

}  // namespace pipec::passes
