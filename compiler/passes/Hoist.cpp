#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// The least length at which some code is sure to run, if there is one. Code that can fail or loop is moved only if
/// there is, and then runs only from that length on.
enum class Sure : uint8_t { Never = 0, WithOneItem = 1, WithTwoItems = 2 };

/// Emits the invariants of the body of a map or a pass, or of a comparator, and gives that without them.
class Extractor : public Rewriter {
 public:
  /// A guard on the length ties code to that length, and so keeps it from moving further out. Code that is merely
  /// costly gets one only from the `outermost` extractor.
  explicit Extractor(Builder& builder, bool outermost = false) : Rewriter(builder), outermost_(outermost) {}

  Region extractFrom(Value length, const Region& body) {
    length_ = length;
    extract(body, b_.boolean(true), Sure::WithOneItem);
    return b_.overPositions([&](Value position) { return apply(body, {position}); });
  }

  Region extractFrom(const Sort& sort) {
    // Rows may have one item each, however many they have in all.
    if (sort.by == Sort::By::Key || sort.rows) return sort.order;
    length_ = sort.length;
    extract(sort.order, b_.boolean(true), Sure::WithTwoItems);
    return b_.region(m_.typesOf(sort.order.params), [&](const Values& items) { return apply(sort.order, items); });
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (hoisted_.contains(&stmt)) return mapped(stmt.results);
    Node node = copy(stmt);
    if (const auto found = indices_.find(&stmt); found != indices_.end())
      std::get<Load>(node).index = sum(found->second);
    return b_.emit(std::move(node));
  }

 private:
  /// `guard` joins the invariant conditions around the region, and `sure` says when it runs, given that they hold.
  void extract(const Region& region, Value guard, Sure sure) {
    varying_.add(region.params);
    for (const Stmt* stmt : region.body) {
      if (hoist(*stmt, guard, sure)) continue;
      if (stmt->is<Load>()) hoistTermsOfIndex(*stmt);
      if (const auto* branch = stmt->as<If>()) {
        extract(*branch, guard, sure);
      } else if (const auto* combine = stmt->as<Combine>()) {
        const Values conditions = pairConditionsOf(m_, *stmt);
        pairConditions_.add(conditions);
        const bool folds = combine->algebra == Algebra::Sequential && m_.constantOf(combine->guard) == 1;
        extract(combine->op, guard, folds || !conditions.empty() ? sure : Sure::Never);
      } else {
        for (const Region* inner : stmt->regions) extract(*inner, guard, Sure::Never);
      }
      varying_.add(stmt->results);
    }
  }

  void extract(const If& branch, Value guard, Sure sure) {
    if (varying_.has(branch.condition)) {
      const bool takesPairs = sure != Sure::Never && pairConditions_.has(branch.condition);
      extract(branch.then, guard, takesPairs ? Sure::WithTwoItems : Sure::Never);
      extract(branch.otherwise, guard, Sure::Never);
      return;
    }
    const Value condition = mapped(branch.condition);
    extract(branch.then, b_.compute(Op::And, {guard, condition}), sure);
    extract(branch.otherwise, b_.compute(Op::And, {guard, b_.negation(condition)}), sure);
  }

  bool hoist(const Stmt& stmt, Value guard, Sure sure) {
    if (stmt.positional || varying_.hasAnyOf(stmt.inputs)) return false;
    if (!stmt.effects.speculatable() && !stmt.is<Pass>() && !stmt.is<Sort>()) return false;
    const bool goesAstray = stmt.effects.fails || stmt.effects.loops;
    if (goesAstray && sure == Sure::Never) return false;
    if (!goesAstray) sure = Sure::WithOneItem;
    if ((outermost_ && mayBeHuge(stmt)) || goesAstray) {
      // A pass of the same length does nothing where there are no positions, and keeps a length that siblings know.
      const bool sameLength = stmt.is<Pass>() && mapped(stmt.as<Pass>()->length) == length_;
      if (!sameLength || sure != Sure::WithOneItem) {
        const Value tooShort = b_.integer(static_cast<int64_t>(sure) - 1);
        guard = b_.compute(Op::And, {guard, b_.compute(Op::Lt, {tooShort, length_})});
      }
    }
    bind(stmt.results, emitWhere(b_, guard, stmt, copy(stmt)));
    hoisted_.insert(&stmt);
    return true;
  }

  /// Whether no stored array bounds the statement's time and memory, which must not be spent for no positions.
  bool mayBeHuge(const Stmt& stmt) {
    const auto* pass = stmt.as<Pass>();
    const bool generates =
        pass && m_.boundsOf(pass->length).most > tuning::kLongestUnguarded && !walksBuffer(m_, pass->body);
    if (!generates && (stmt.effects.speculatable() || !hugeBuffers_.hasAnyOf(stmt.inputs))) return false;
    for (const Value result : stmt.results) {
      if (m_.typeOf(result).stored) hugeBuffers_.add(result);
    }
    return true;
  }

  void hoistTermsOfIndex(const Stmt& load) {
    Linear index = linearize(m_, load.as<Load>()->index, [&](Value term) { return varying_.has(term); });
    Linear invariant{.factors = index.factors};
    std::erase_if(invariant.factors, [&](const auto& term) { return varying_.has(term.first); });
    if (invariant.factors.size() <= tuning::kMaxInvariantTerms) return;
    std::erase_if(index.factors, [&](const auto& term) { return !varying_.has(term.first); });
    index.factors[sum(invariant)] = 1;
    indices_[&load] = std::move(index);
  }

  Value sum(const Linear& linear) {
    Value total = b_.integer(0);
    for (const auto [term, factor] : linear.factors) {
      total = b_.compute(Op::Add, {total, b_.compute(Op::Mul, {mapped(term), b_.integer(factor)})});
    }
    return b_.compute(Op::Add, {total, b_.integer(linear.constant)});
  }

  bool outermost_;
  Value length_;
  std::unordered_map<const Stmt*, Linear> indices_;
  ValueSet varying_, pairConditions_, hugeBuffers_;
  std::unordered_set<const Stmt*> hoisted_;
};

class Hoister : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    if (auto* pass = std::get_if<Pass>(&node)) pass->body = Extractor(b_).extractFrom(pass->length, pass->body);
    if (auto* map = std::get_if<Map>(&node)) map->body = Extractor(b_).extractFrom(map->length, map->body);
    if (auto* sort = std::get_if<Sort>(&node)) sort->order = Extractor(b_).extractFrom(*sort);
    return b_.emit(std::move(node));
  }
};

}  // namespace

void hoistInvariants(Module& module) { rewriteModule<Hoister>(module); }

Region hoistInvariants(Builder& builder, Value length, const Region& body) {
  const Region inner = builder.overPositions([&](Value position) { return Hoister(builder).apply(body, {position}); });
  return Extractor(builder, /*outermost=*/true).extractFrom(length, inner);
}

Region hoistInvariants(Builder& builder, Sort sort) {
  sort.order = builder.region(builder.module().typesOf(sort.order.params),
                              [&](const Values& items) { return Hoister(builder).apply(sort.order, items); });
  return Extractor(builder, /*outermost=*/true).extractFrom(sort);
}

}  // namespace pipec::passes
