#include "compiler/ir/Rewriter.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes {
namespace {

using namespace ir;

class ViewStorer : public Rewriter {
 public:
  ViewStorer(Builder& builder, bool atAnyDepth) : Rewriter(builder), atAnyDepth_(atAnyDepth) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (nested() && !atAnyDepth_) return Rewriter::rewrite(stmt);
    if (const auto* map = stmt.as<Map>()) {
      return b_.pass(mapped(map->length),
                     [&](Value position) { return b_.store(position, apply(map->body, {position})); });
    }
    if (stmt.is<Compute>() && m_.typeOf(stmt.results[0]).isView()) {
      const Values choice = mapped(stmt.operands);
      return b_.emit(If{choice[0], {.results = {choice[1]}}, {.results = {choice[2]}}});
    }
    return Rewriter::rewrite(stmt);
  }

 private:
  bool atAnyDepth_;
};

bool makesView(const Module& module, const Stmt& stmt) {
  return llvm::any_of(module.typesOf(stmt.results), std::mem_fn(&Type::isView));
}

bool hasViewAtTopLevel(const Module& module, const Block& block) {
  return llvm::any_of(block, [&](const Stmt* stmt) {
    const auto holdsView = [&](const Region* region) { return hasViewAtTopLevel(module, region->body); };
    return makesView(module, *stmt) || ((stmt->is<If>() || stmt->is<Loop>()) && llvm::any_of(stmt->regions, holdsView));
  });
}

}  // namespace

void storeLeftoverViews(Module& module) {
  bool hasViews = false;
  walk(module.body, [&](const Stmt& stmt) { hasViews |= makesView(module, stmt); });
  if (hasViews) rewriteModule<ViewStorer>(module, /*atAnyDepth=*/true);
}

void storeViewsAtTopLevel(Module& module) {
  if (hasViewAtTopLevel(module, module.body)) rewriteModule<ViewStorer>(module, /*atAnyDepth=*/false);
}

}  // namespace pipec::passes
