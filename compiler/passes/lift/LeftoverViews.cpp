#include "compiler/ir/Rewriter.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes {
namespace {

using namespace ir;

class ViewStorer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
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
};

}  // namespace

void storeLeftoverViews(Module& module) {
  bool hasViews = false;
  walk(module.body,
       [&](const Stmt& stmt) { hasViews |= llvm::any_of(module.typesOf(stmt.results), std::mem_fn(&Type::isView)); });
  if (hasViews) rewriteModule<ViewStorer>(module);
}

}  // namespace pipec::passes
