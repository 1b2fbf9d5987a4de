#include <set>

#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"
#include "compiler/passes/lift/Lift.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Emits, in a pass's body, a fold that ends with the last items for which the guard held.
Values latest(Builder& b, const Values& initial, const Values& items, Value guard) {
  Region op = b.operatorRegion(b.module().typesOf(join(initial, items)), [&](const Values& params) {
    return Values(params.begin() + std::ssize(initial), params.end());
  });
  return statesOf(b.emit(Combine{Algebra::Sequential, initial, items, guard, std::move(op)})).total;
}

/// Emits a pass that finds what `pass` leaves at one index of the buffer that `store` fills.
Value searchStore(Builder& b, const Pass& pass, const Store& store, Value index) {
  Module& module = b.module();
  const Value untouched = store.into ? b.at(store.into, index) : module.zero(module.typeOf(store.item));
  const bool dense = store.index == pass.body.params[0];
  const Value length =
      dense ? b.compute(Op::Min, {pass.length, b.compute(Op::Add, {index, b.integer(1)})}) : pass.length;
  return b.pass(length, [&](Value position) {
    Rewriter body(b);
    body.apply(pass.body, {position});
    const Value hit =
        b.compute(Op::And, {body.mapped(store.guard), b.compute(Op::Eq, {body.mapped(store.index), index})});
    return latest(b, {untouched}, {body.mapped(store.item)}, hit);
  })[0];
}

/// Emits a pass that folds the items of one slot.
Values searchSlot(Builder& b, const Pass& pass, const Accumulate& accumulate, Value index) {
  const Values untouched = b.at(accumulate.into, index);
  return b.pass(pass.length, [&](Value position) {
    Rewriter body(b);
    body.apply(pass.body, {position});
    const Value hit =
        b.compute(Op::And, {body.mapped(accumulate.guard), b.compute(Op::Eq, {body.mapped(accumulate.index), index})});
    Region op = b.operatorRegion(b.module().typesOf(accumulate.op.params),
                                 [&](const Values& params) { return body.apply(accumulate.op, params); });
    return statesOf(b.emit(Combine{Algebra::Sequential, untouched, body.mapped(accumulate.items), hit, std::move(op)}))
        .total;
  });
}

/// Emits a pass that finds the item which that many others precede. Only a broken order leaves a rank without one.
Values searchRank(Builder& b, const Sort& sort, Value rank) {
  const Values nothing = join(b.at(sort.columns, b.integer(0)), {b.boolean(false)});
  Values found = b.pass(sort.length, [&](Value position) {
    const Value hit = b.compute(Op::Eq, {lift::rankOf(b, sort, position), rank});
    return latest(b, nothing, join(b.at(sort.columns, position), {b.boolean(true)}), hit);
  });
  const Value isFound = found.pop_back_val();
  const Value isOutside = b.compute(Op::Le, {b.cast(Scalar::U64, sort.length), b.cast(Scalar::U64, rank)});
  if (sort.site) b.emit(Check{b.compute(Op::Or, {isFound, isOutside}), *sort.site});
  return found;
}

/// Turns nested buffers into views.
class Recomputer : public Rewriter {
 public:
  Recomputer(Builder& builder, const std::set<Value>& homeless) : Rewriter(builder), homeless_(homeless) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* load = stmt.as<Load>(); load && m_.typeOf(mapped(load->buffer)).isView()) {
      return {b_.at(mapped(load->buffer), mapped(load->index))};
    }
    const Node node = copy(stmt);
    if (const auto* sort = std::get_if<Sort>(&node); sort && nested()) {
      return b_.map(sort->length, [&](Value rank) { return searchRank(b_, *sort, rank); });
    }
    Values results = b_.emit(node);
    for (size_t i = 0; i < results.size(); ++i) {
      if (homeless_.contains(stmt.results[i])) results[i] = viewOf(std::get<Pass>(node), i);
    }
    return results;
  }

 private:
  Value viewOf(const Pass& pass, size_t result) {
    const Value buffer = pass.body.results[result];
    return b_.map(pass.length, [&](Value index) {
      if (const auto* store = m_.definedBy<Store>(buffer)) return Values{searchStore(b_, pass, *store, index)};
      return Values{searchSlot(b_, pass, *m_.definedBy<Accumulate>(buffer), index)[m_.positionOf(buffer)]};
    })[0];
  }

  const std::set<Value>& homeless_;
};

/// The buffers of nested passes and sorts, but for those that the enclosing pass hands on.
std::set<Value> homelessBuffers(const Module& module) {
  std::set<Value> buffers, handedOn;
  walk(module.body, [&](const Stmt& outer) {
    if (!outer.is<Pass>() && !outer.is<Sort>()) return;
    handedOn.insert(outer.regions[0]->results.begin(), outer.regions[0]->results.end());
    walk({&outer}, [&](const Stmt& inner) {
      if (&inner == &outer || (!inner.is<Pass>() && !inner.is<Sort>())) return;
      for (const Value result : inner.results) {
        if (module.typeOf(result).stored && !handedOn.contains(result)) buffers.insert(result);
      }
    });
  });
  return buffers;
}

}  // namespace

void recomputeNestedStores(Module& module) {
  const std::set<Value> homeless = homelessBuffers(module);
  if (homeless.empty()) return;
  rewriteModule<Recomputer>(module, homeless);
  removeDeadCode(module);
  rewriteModule<ViewReader>(module, ViewReader::Depth::TopLevel);
  removeDeadCode(module);
  hoistInvariants(module);
  fuseNestedPasses(module);
}

}  // namespace pipec::passes
