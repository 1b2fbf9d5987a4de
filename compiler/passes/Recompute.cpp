#include "compiler/ir/Rewriter.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Emits a pass that finds what `pass` leaves at one index of the buffer that `store` fills.
Value search(Builder& b, const Pass& pass, const Store& store, Value index) {
  Module& module = b.module();
  const Type type = module.typeOf(store.item);
  const Value untouched = store.into ? b.at(store.into, index) : module.zero(type);
  const bool dense = store.index == pass.body.params[0];
  const Value length =
      dense ? b.compute(Op::Min, {pass.length, b.compute(Op::Add, {index, b.integer(1)})}) : pass.length;
  return b.pass(length, [&](Value position) {
    Rewriter body(b);
    body.apply(pass.body, {position});
    const Value hit =
        b.compute(Op::And, {body.mapped(store.guard), b.compute(Op::Eq, {body.mapped(store.index), index})});
    Region latest = b.operatorRegion({type, type}, [](const Values& params) { return Values{params[1]}; });
    return statesOf(
               b.emit(Combine{Algebra::Sequential, {untouched}, {body.mapped(store.item)}, hit, std::move(latest)}))
        .total;
  })[0];
}

/// Turns nested buffers into views.
class Recomputer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* load = stmt.as<Load>(); load && m_.typeOf(mapped(load->buffer)).isView()) {
      return {b_.at(mapped(load->buffer), mapped(load->index))};
    }
    const Node node = copy(stmt);
    Values results = b_.emit(node);
    const Pass* pass = nested() ? std::get_if<Pass>(&node) : nullptr;
    for (size_t i = 0; pass && i < results.size(); ++i) {
      const auto* store = m_.definedBy<Store>(pass->body.results[i]);
      if (store)
        results[i] = b_.map(pass->length, [&](Value index) { return Values{search(b_, *pass, *store, index)}; })[0];
    }
    return results;
  }
};

bool hasNestedStores(const Module& module) {
  bool found = false;
  walk(module.body, [&](const Stmt& outer) {
    if (!outer.is<Pass>()) return;
    walk(outer.regions[0]->body, [&](const Stmt& inner) {
      for (const Value result : inner.results) found |= inner.is<Pass>() && module.typeOf(result).stored;
    });
  });
  return found;
}

}  // namespace

void recomputeNestedStores(Module& module) {
  if (!hasNestedStores(module)) return;
  rewriteModule<Recomputer>(module);
  for (const auto tidy : {removeDeadCode, inlineViews, removeDeadCode, hoistInvariants, fuseNestedPasses}) tidy(module);
}

}  // namespace pipec::passes
