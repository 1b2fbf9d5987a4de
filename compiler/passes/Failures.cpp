#include "compiler/passes/Failures.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Work.h"

namespace pipec::passes {

using namespace ir;

namespace {

constexpr Scalar kSiteNumber = Scalar::U8;
static_assert(tuning::kMostCaughtSites <= UINT8_MAX);

/// Removes the last `count` values, and gives them.
Values takeLast(Values& values, size_t count) {
  Values last(values.end() - static_cast<ptrdiff_t>(count), values.end());
  values.pop_back_n(count);
  return last;
}

}  // namespace

class Failures::Catcher : public Rewriter {
 public:
  explicit Catcher(const Failures& failures) : Rewriter(failures.b_), failures_(failures), none_(failures.none_) {}

  /// The region's results, and then the failure: `earlier`, if that is one, and else its own.
  Values caught(const Region& region, const Values& arguments, Values earlier) {
    std::swap(failure_, earlier);
    const Values results = apply(region, arguments);
    return join(results, std::exchange(failure_, earlier));
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* check = stmt.as<Check>()) {
      note(failureOf(*check));
      return {};
    }
    if (stmt.is<Combine>() && stmt.effects.fails) return combine(*stmt.as<Combine>());
    if (stmt.is<Map>()) return Rewriter::rewrite(stmt);  // Its checks belong to its readers.
    const bool mayGoAstray = !stmt.effects.speculatable() && !endsSoon(m_, {&stmt});
    const Value goesOn = mayGoAstray ? failures_.isNone(failure_) : b_.boolean(true);
    if (!stmt.effects.fails) return emitWhere(b_, goesOn, stmt, copy(stmt));
    if (const auto* pass = stmt.as<Pass>()) return catchPass(*pass, goesOn);

    Values results = b_.branch(
        goesOn, [&] { return stmt.is<If>() ? catchBranch(*stmt.as<If>()) : catchLoop(*stmt.as<Loop>()); },
        [&] { return join(m_.zerosLike(stmt.results), none_); });
    note(takeLast(results, none_.size()));
    return results;
  }

  Values rewriteRegion(const Stmt& owner, const Region& region, const Values& params) override {
    if (!owner.is<Map>()) return apply(region, params);
    Rewriter plain(b_);
    const Values captured = capturedBy(region);
    plain.bind(captured, mapped(captured));
    return plain.apply(region, params);
  }

 private:
  Values firstOf(const Values& earlier, const Values& later) {
    return later == none_ ? earlier : b_.select(failures_.isNone(earlier), later, earlier);
  }

  void note(const Values& failure) { failure_ = firstOf(failure_, failure); }

  Values failureOf(const Check& check) {
    const Site& site = failures_.sites_.at(check.site);
    Values failure = none_;
    failure[0] = b_.select(mapped(check.condition), none_[0], site.number);
    for (const auto [place, value] : llvm::zip_equal(site.places, check.values)) failure[place] = mapped(value);
    return failure;
  }

  Values catchBranch(const If& branch) {
    return b_.branch(
        mapped(branch.condition), [&] { return caught(branch.then, {}, none_); },
        [&] { return caught(branch.otherwise, {}, none_); });
  }

  Values catchLoop(const Loop& loop) {
    const Values initial = join(mapped(loop.initial), none_);
    Region body = b_.region(m_.typesOf(join(loop.body.params, none_)), [&](Values state) {
      state.pop_back_n(none_.size());
      Values next = caught(loop.body, state, none_);
      const Values failure = takeLast(next, none_.size());
      next[0] = b_.compute(Op::And, {next[0], failures_.isNone(failure)});
      return join(next, failure);
    });
    return b_.emit(Loop{initial, std::move(body)});
  }

  /// The failure becomes a part of the running state.
  Values combine(const Combine& node) {
    const Values initial = join(mapped(node.initial), none_);
    const Values items = join(mapped(node.items), none_);
    Region op = b_.operatorRegion(m_.typesOf(join(initial, items)), [&](Values state) {
      Values item = takeLast(state, items.size());
      const Values earlier = takeLast(state, none_.size());
      const Values later = takeLast(item, none_.size());
      return caught(node.op, join(state, item), firstOf(earlier, later));
    });
    const Algebra algebra = std::min(node.algebra, Algebra::Associative);
    auto [before, after, total] = statesOf(b_.emit(Combine{algebra, initial, items, mapped(node.guard), op}));
    ofOperators_.append(takeLast(total, none_.size()));
    before.pop_back_n(none_.size());
    after.pop_back_n(none_.size());
    return join(join(before, after), total);
  }

  Values catchPass(const Pass& pass, Value goesOn) {
    const Value length = b_.select(goesOn, mapped(pass.length), b_.integer(0));
    const Values outer = std::exchange(ofOperators_, {});
    Region body = b_.overPositions([&](Value position) { return caught(pass.body, {position}, none_); });
    Values ofPosition = takeLast(body.results, none_.size());
    body.results.append(std::exchange(ofOperators_, outer));
    if (withoutInvariants(b_, body, ofPosition).empty()) {
      ofPosition[0] = b_.select(b_.compute(Op::Lt, {b_.integer(0), length}), ofPosition[0], none_[0]);
      note(ofPosition);
    } else {
      body = b_.extend(body, [&](const Values& results) { return join(results, oneOfAll(ofPosition)); });
    }
    Values results = b_.emit(Pass{length, std::move(body)});
    while (results.size() > pass.body.results.size()) note(takeLast(results, none_.size()));
    return results;
  }

  /// Emits, in a pass's body, the reduction to the first failure at the greatest site.
  Values oneOfAll(const Values& failure) {
    Region op = b_.operatorRegion(m_.typesOf(join(none_, none_)), [&](Values earlier) {
      const Values later = takeLast(earlier, none_.size());
      return b_.select(b_.compute(Op::Lt, {earlier[0], later[0]}), later, earlier);
    });
    const Algebra algebra = none_.size() == 1 ? Algebra::Exact : Algebra::Associative;
    return statesOf(b_.emit(Combine{algebra, none_, failure, b_.boolean(true), std::move(op)})).total;
  }

  const Failures& failures_;
  const Values& none_;
  Values failure_;      ///< So far in the innermost region.
  Values ofOperators_;  ///< The totals that hold a failure in the innermost pass, end to end.
};

Failures::Failures(Builder& builder, const Block& code) : b_(builder), none_{builder.module().zero({kSiteNumber})} {
  walk(code, [&](const Stmt& stmt) {
    if (const auto* check = stmt.as<Check>()) add(*check);
    const bool isShared = stmt.is<Pass>() && stmt.as<Pass>()->sharing;
    const bool failsOutOfReach =
        stmt.effects.fails && (stmt.is<Sort>() || stmt.is<Claim>() || stmt.is<Accumulate>() || stmt.is<At>());
    if (isShared || failsOutOfReach) canBeCaught_ = false;
  });
  if (sites_.size() > tuning::kMostCaughtSites) canBeCaught_ = false;
  Word number = 0;
  for (auto& entry : sites_) entry.second.number = builder.module().constant(kSiteNumber, ++number);
}

void Failures::add(const Check& check) {
  if (sites_.contains(check.site)) return;
  Site site;
  for (const Value blank : b_.module().zerosLike(check.values)) {
    size_t place = 1;
    while (place < none_.size() && (none_[place] != blank || llvm::is_contained(site.places, place))) ++place;
    if (place == none_.size()) none_.push_back(blank);
    site.places.push_back(place);
  }
  sites_[check.site] = std::move(site);
}

Failures::Outcome Failures::apply(const Region& region, const Values& arguments) const {
  Values results = Catcher(*this).caught(region, arguments, none_);
  Values failure = takeLast(results, none_.size());
  return {std::move(results), std::move(failure)};
}

void Failures::report(const Values& failure) const {
  for (const auto& [number, site] : sites_) {
    Values values;
    for (const size_t place : site.places) values.push_back(failure[place]);
    b_.emit(Check{b_.negation(isAt(failure, number)), number, std::move(values)});
  }
}

Value Failures::isNone(const Values& failure) const { return b_.compute(Op::Eq, {failure[0], none_[0]}); }

Value Failures::isAt(const Values& failure, uint32_t site) const {
  return b_.compute(Op::Eq, {failure[0], sites_.at(site).number});
}

}  // namespace pipec::passes
