#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Failures.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Reach.h"
#include "compiler/passes/Work.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// The least length at which some code is sure to run, if there is one.
enum class Sure : uint8_t { Never = 0, WithOneItem = 1, WithTwoItems = 2 };

/// What is known of whether some code runs: it does not unless `guard` holds, and `sure` says when it then does.
struct Running {
  Value guard;
  Sure sure;
};

/// Whether the script runs a body for all its positions, as it does a pass's and need not a map's.
enum class Extent : uint8_t { All, Some };

/// Whether the statement is a loop, or a branch around one that stands in no pass.
bool loopsByItself(const Stmt& stmt) {
  if (!stmt.is<If>() || !stmt.effects.loops) return stmt.is<Loop>();
  return std::ranges::any_of(stmt.regions, [](const Region* arm) {
    return std::ranges::any_of(arm->body, [](const Stmt* inner) { return loopsByItself(*inner); });
  });
}

/// Emits the invariants of the body of a map or a pass, or of a comparator, and gives that without them.
class Extractor : public Rewriter {
 public:
  /// A guard on the length ties code to that length, and so keeps it from moving further out. Code that is merely
  /// costly gets one only from the `outermost` extractor.
  explicit Extractor(Builder& builder, bool outermost = false) : Rewriter(builder), outermost_(outermost) {}

  Region extractFrom(Value length, const Region& body, Extent extent = Extent::Some) {
    length_ = length;
    extent_ = extent;
    extract(body, {b_.boolean(true), Sure::WithOneItem});
    return b_.overPositions([&](Value position) { return apply(body, {position}); });
  }

  Region extractFrom(const Sort& sort) {
    // Rows may have one item each, however many they have in all.
    if (sort.by == Sort::By::Key || sort.rows) return sort.order;
    length_ = sort.length;
    extract(sort.order, {b_.boolean(true), Sure::WithTwoItems});
    return b_.region(m_.typesOf(sort.order.params), [&](const Values& items) { return apply(sort.order, items); });
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (&stmt == sought_) {
      markArrival(b_);
      return m_.zerosLike(stmt.results);
    }
    if (const auto found = caught_.find(&stmt); found != caught_.end())
      found->second.first.report(found->second.second);
    if (hoisted_.contains(&stmt)) return mapped(stmt.results);
    Node node = copy(stmt);
    if (const auto found = indices_.find(&stmt); found != indices_.end())
      std::get<Load>(node).index = sum(found->second);
    return b_.emit(std::move(node));
  }

 private:
  void extract(const Region& region, Running running) {
    varying_.add(region.params);
    path_.push_back({&region, nullptr});
    for (const Stmt* stmt : region.body) {
      path_.back().stmt = stmt;
      if (hoist(*stmt, running)) continue;
      if (stmt->is<Load>()) hoistTermsOfIndex(*stmt);
      if (const auto* branch = stmt->as<If>()) {
        extract(*branch, running);
        if (hoistRestOfBranch(*stmt, running.guard)) continue;
      } else if (const auto* combine = stmt->as<Combine>()) {
        const Values conditions = pairConditionsOf(m_, *stmt);
        pairConditions_.add(conditions);
        const bool folds = combine->algebra == Algebra::Sequential && m_.constantOf(combine->guard) == 1;
        extract(combine->op, {running.guard, folds || !conditions.empty() ? running.sure : Sure::Never});
      } else {
        // A loop's body runs at least once.
        for (const Region* inner : stmt->regions)
          extract(*inner, {running.guard, stmt->is<Loop>() ? running.sure : Sure::Never});
      }
      varying_.add(stmt->results);
    }
    path_.pop_back();
  }

  void extract(const If& branch, Running running) {
    const auto [guard, sure] = running;
    if (varying_.has(branch.condition)) {
      const bool takesPairs = sure != Sure::Never && pairConditions_.has(branch.condition);
      extract(branch.then, {guard, takesPairs ? Sure::WithTwoItems : Sure::Never});
      extract(branch.otherwise, {guard, Sure::Never});
      return;
    }
    const Value condition = mapped(branch.condition);
    extract(branch.then, {b_.compute(Op::And, {guard, condition}), sure});
    extract(branch.otherwise, {b_.compute(Op::And, {guard, b_.negation(condition)}), sure});
  }

  /// Code that can fail or loop must not do so where the script would not have run it. What this finds out about that
  /// holds for the rest of the region too.
  bool hoist(const Stmt& stmt, Running& running) {
    if (stmt.positional || stmt.is<Prefer>() || varying_.hasAnyOf(stmt.inputs)) return false;
    // A branch stays if it can, since at top level it would keep its passes from fusing.
    const bool onlyChecks = stmt.is<Check>() || (stmt.is<If>() && !loopsByItself(stmt));
    if (!stmt.effects.speculatable() && (onlyChecks || stmt.is<At>())) return false;
    const bool goesAstray = stmt.effects.fails || stmt.effects.loops;
    if (goesAstray && running.sure == Sure::Never) {
      if (endsSoon(m_, {&stmt}) && hoistCaught(stmt, running.guard)) return true;
      // A loop of scalars is seldom worth another read of the items.
      const Value reached = stmt.effects.passes ? isReached(stmt) : Value{};
      if (!reached) return false;
      running = {b_.compute(Op::And, {running.guard, reached}), Sure::WithOneItem};
    }
    Value guard = running.guard;
    const Sure sure = goesAstray ? running.sure : Sure::WithOneItem;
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

  /// Once its passes have left an invariant branch, its checks must not keep what follows from it in the loop.
  bool hoistRestOfBranch(const Stmt& stmt, Value& guard) {
    if (stmt.results.empty() || varying_.hasAnyOf(stmt.inputs) || stmt.effects.loops) return false;
    bool holdsPass = false;
    walk({&stmt}, [&](const Stmt& inner) { holdsPass |= isSweep(inner) && !hoisted_.contains(&inner); });
    return !holdsPass && hoistCaught(stmt, guard);
  }

  /// Runs the statement whether or not it is needed, and leaves only the report of its failure in its place.
  bool hoistCaught(const Stmt& stmt, Value& guard) {
    Failures failures(b_, {&stmt});
    if (!failures.canBeCaught()) return false;
    const Region code = b_.region([&] { return emitWhere(b_, guard, stmt, copy(stmt)); });
    auto [results, failure] = failures.apply(code, {});
    bind(stmt.results, results);
    guard = b_.compute(Op::And, {guard, failures.isNone(failure)});
    hoisted_.insert(&stmt);
    caught_.try_emplace(&stmt, std::move(failures), std::move(failure));
    return true;
  }

  /// Emits a pass that says whether any position comes to the statement, if one can be had.
  Value isReached(const Stmt& stmt) {
    if (!extent_) return {};
    // To lift a statement that stores would take a pass over all the positions too.
    const bool stores = !std::ranges::all_of(m_.typesOf(stmt.results), &Type::isScalar);
    if (extent_ == Extent::Some && !stores && !isBounded(m_, length_, *path_[0].region)) return {};
    const std::optional<Region> code = codeLeadingTo(m_, path_);
    if (!code) return {};
    sought_ = &stmt;
    const Region marked = b_.overPositions([&](Value position) { return apply(*code, {position}); });
    sought_ = nullptr;
    return arrives(b_, length_, marked);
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
  std::optional<Extent> extent_;  ///< None for a comparator.
  std::vector<Place> path_;       ///< To the statement at hand.
  const Stmt* sought_ = nullptr;
  std::unordered_map<const Stmt*, std::pair<Failures, Values>> caught_;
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
    if (auto* pass = std::get_if<Pass>(&node))
      pass->body = Extractor(b_).extractFrom(pass->length, pass->body, Extent::All);
    if (auto* map = std::get_if<Map>(&node)) map->body = Extractor(b_).extractFrom(map->length, map->body);
    if (auto* loop = std::get_if<Loop>(&node)) loop->body = hoistInvariants(b_, *loop);
    if (auto* sort = std::get_if<Sort>(&node)) sort->order = Extractor(b_).extractFrom(*sort);
    return b_.emit(std::move(node));
  }
};

}  // namespace

void hoistInvariants(Module& module) { rewriteModule<Hoister>(module); }

Region hoistInvariants(Builder& builder, Value length, const Region& body) {
  // Code that can go astray leaves a loop under a guard that ties it to the next. So it goes all the way at once.
  bool goesAstray = false;
  walk(body.body,
       [&](const Stmt& stmt) { goesAstray |= stmt.is<Pass>() && (stmt.effects.fails || stmt.effects.loops); });
  const Region rest = goesAstray ? Extractor(builder, /*outermost=*/true).extractFrom(length, body) : body;
  const Region inner = builder.overPositions([&](Value position) { return Hoister(builder).apply(rest, {position}); });
  return Extractor(builder, /*outermost=*/true).extractFrom(length, inner);
}

Region hoistInvariants(Builder& builder, Sort sort) {
  sort.order = builder.region(builder.module().typesOf(sort.order.params),
                              [&](const Values& items) { return Hoister(builder).apply(sort.order, items); });
  return Extractor(builder, /*outermost=*/true).extractFrom(sort);
}

}  // namespace pipec::passes
