#include "compiler/split/Stages.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {
namespace {

using namespace ir;

class Sweeper : public Rewriter {
 public:
  Sweeper(Context& cx, const Rewriter& scope, const Stmt& stmt)
      : Rewriter(cx.builder),
        state_(cx.state),
        spaces_(cx.spaces),
        stmt_(stmt),
        body_(*stmt.regions[0]),
        space_(cx.spaceOf(stmt.operands[0])),
        guard_(cx.guards.forChunk({&stmt})),
        inputs_(scope.mapped(stmt.inputs)),
        inputsSoFar_(cx.knownIn(space_, inputs_)) {
    bind(stmt.inputs, inputs_);
  }

  Values emitMap(const Map& map) {
    Region body = b_.overPositions([&](Value position) {
      Values items = runBody(position);
      requireWhole(body_.results);
      for (const Value item : body_.results) {
        if (const Position* own = factIn(spaces_.positions, item)) items.push_back(own->local);
      }
      return items;
    });
    const Values views = b_.emit(Map{space_.length, std::move(body), map.once});
    size_t next = body_.results.size();
    for (size_t i = 0; i < body_.results.size(); ++i) {
      const Position* own = factIn(spaces_.positions, body_.results[i]);
      if (own) spaces_.positions[stmt_.results[i]] = {own->cut, views[next++]};
      spaces_.columns[stmt_.results[i]] = space_.cut;
    }
    return views;
  }

  /// The pass over this chunk, and what it yields for each statement that acts at each position.
  Values emitShares() {
    return b_.pass(b_.select(guard_, space_.length, b_.integer(0)), [&](Value position) {
      runBody(position);
      Values yielded;
      for (const Stmt* stmt : body_.body) {
        if (stmt->positional) yielded = join(std::move(yielded), work_[stmt].yields);
      }
      return yielded;
    });
  }

  Values emitPass() {
    for (const Stmt* stmt : body_.body) {
      if (stmt->positional) prepare(*stmt);
    }
    const Values results = emitShares();
    auto next = results.begin();
    for (const Stmt* stmt : body_.body) {
      if (!stmt->positional) continue;
      const auto first = std::exchange(next, next + std::ssize(work_[stmt].yields));
      conclude(*stmt, {first, next});
    }
    for (size_t i = 0; i < body_.results.size(); ++i) {
      handOn(spaces_.ofLength, i);
      handOn(spaces_.columns, i);
      handOn(spaces_.positions, i);
    }
    return mapped(body_.results);
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if ((stmt.is<At>() || stmt.is<Load>()) && spaces_.isChunked(stmt.operands[0])) return read(stmt);
    requireWhole(stmt.operands);
    for (const Region* region : stmt.regions) requireWhole(region->results);
    if (!stmt.positional || nested()) return Rewriter::rewrite(stmt);
    if (const auto* node = stmt.as<Combine>()) return node->algebra == Algebra::Sequential ? fold(stmt) : combine(stmt);
    return stmt.is<Store>() ? store(stmt) : accumulate(stmt);
  }

 private:
  /// For a statement that acts at each position.
  struct Work {
    Field field = 0;
    Values start;   ///< A `Combine`'s state after the earlier chunks, or an `Accumulate`'s blank slots.
    Value slots;    ///< How many of those.
    Values yields;  ///< What the pass yields for it.
  };

  Values runBody(Value position) {
    spaces_.positions[body_.params[0]] = {space_.cut, position};
    bind(stmt_.inputs, inputsSoFar_);
    Values results = apply(body_, {b_.compute(Op::Add, {position, space_.base})});
    bind(stmt_.inputs, inputs_);
    return results;
  }

  void requireWhole(const Values& values) const {
    if (spaces_.anyChunked(values)) throw Obstacle(m_.origin, kNeedsAll);
  }

  Values read(const Stmt& stmt) {
    const Value column = stmt.operands[0];
    const Position* index = factIn(spaces_.positions, stmt.operands[1]);
    if (!index || index->cut != spaces_.columns.at(column)) throw Obstacle(stmt.origin, kGathers);
    if (const Position* held = factIn(spaces_.positions, column)) {
      spaces_.positions[stmt.results[0]] = {held->cut, b_.at(held->local, index->local)};
    }
    return {b_.at(mapped(column), index->local)};
  }

  /// Emits what must precede the pass.
  void prepare(const Stmt& stmt) {
    Work& work = work_[&stmt];
    if (const auto* node = stmt.as<Combine>()) {
      work.field = state_.addField(scalarsLike(m_, node->initial));
      work.start = state_.carried(b_, work.field, mapped(node->initial));
    } else if (const auto* table = stmt.as<Accumulate>()) {
      work.field = state_.addField(tableLike(m_, table->identity));
      work.slots = b_.select(guard_, mapped(table->slots), b_.integer(0));
      work.start = b_.materialize(b_.map(work.slots, [&](Value) { return mapped(table->identity); }), work.slots);
    }
  }

  /// Goes on from the earlier chunks' state. A fold over rows is fed their positions, which it needs in both forms.
  Values fold(const Stmt& stmt) {
    const Combine& old = *stmt.as<Combine>();
    Work& work = work_[&stmt];
    const Position* own = old.items.size() == 1 ? factIn(spaces_.positions, old.items[0]) : nullptr;
    const Values items = own ? Values{mapped(old.items[0]), own->local} : mapped(old.items);
    Region step = b_.operatorRegion(m_.typesOf(join(work.start, items)), [&](const Values& params) {
      if (own) spaces_.positions[old.op.params.back()] = {own->cut, params.back()};
      return apply(old.op, params);
    });
    Values results = b_.emit(Combine{Algebra::Sequential, work.start, items, mapped(old.guard), std::move(step)});
    work.yields = statesOf(results).total;
    return results;
  }

  /// Starts afresh, so that a reduction need not wait for the earlier chunks. A scan joins their state to each item.
  Values combine(const Stmt& stmt) {
    Work& work = work_[&stmt];
    const States own = statesOf(b_.emit(copy(stmt)));
    work.yields = own.total;
    if (isCount(m_, *stmt.as<Combine>())) spaces_.positions[stmt.results[0]] = {cutBy(stmt), own.before[0]};

    const States old = statesOf(stmt.results);
    const auto global = [&](const Values& wanted, const Values& local) {
      return isUsed(wanted) ? apply(stmt.as<Combine>()->op, join(work.start, local)) : local;
    };
    const Values before = global(old.before, own.before);
    return join(join(before, global(old.after, own.after)), own.total);
  }

  bool isUsed(const Values& values) const {
    return std::ranges::any_of(body_.body, [&](const Stmt* stmt) {
      return std::ranges::find_first_of(stmt->inputs, values) != stmt->inputs.end();
    });
  }

  /// That of the items that a count counts. Filters by one mask share it.
  Cut cutBy(const Stmt& count) const {
    const Stmt* guard = m_.definitionOf(count.as<Combine>()->guard);
    const bool isMask = guard && (guard->is<At>() || guard->is<Load>()) && guard->operands[1] == body_.params[0];
    return join(space_.cut, {isMask ? guard->operands[0] : count.results[0]});
  }

  Values store(const Stmt& stmt) {
    const Store& old = *stmt.as<Store>();
    const Position* index = factIn(spaces_.positions, old.index);
    if (!index || old.slots) throw Obstacle(stmt.origin, kScatters);
    const auto emit = [&](Value item) {
      return b_.emit(Store{index->local, item, mapped(old.guard), {}, old.pinned})[0];
    };
    Values& buffers = work_[&stmt].yields = {emit(mapped(old.item))};
    if (const Position* held = factIn(spaces_.positions, old.item)) buffers.push_back(emit(held->local));
    return buffers;
  }

  Values accumulate(const Stmt& stmt) {
    Work& work = work_[&stmt];
    auto node = std::get<Accumulate>(copy(stmt));
    node.into = work.start;
    node.slots = work.slots;
    return work.yields = b_.emit(std::move(node));
  }

  /// Emits what follows the pass, and makes the statement's totals or buffers stand for the outcome.
  void conclude(const Stmt& stmt, const Values& results) {
    const Work& work = work_[&stmt];
    if (const auto* node = stmt.as<Combine>()) {
      const Values totals = statesOf(stmt.results).total;
      const auto merge = [&](const Values& left, const Values& right) {
        return node->algebra == Algebra::Sequential ? right : apply(node->op, join(left, right));
      };
      bind(totals, state_.define(b_, work.field, results, merge).total);
      if (isCount(m_, *node)) spaces_.ofLength[totals[0]] = {cutBy(stmt), work.start[0], results[0]};
    } else if (const auto* table = stmt.as<Accumulate>()) {
      const auto merge = [&](const Values& left, const Values& right) { return mergeSlots(*table, left, right); };
      const Values total = state_.define(b_, work.field, join({work.slots}, results), merge).total;
      const Values merged = merge(join({work.slots}, mapped(table->into)), total);
      bind(stmt.results, {merged.begin() + 1, merged.end()});
    } else {
      const Store& old = *stmt.as<Store>();
      bind(stmt.results, results);
      spaces_.columns[stmt.results[0]] = spaces_.positions.at(old.index).cut;
      if (results.size() > 1) spaces_.positions[stmt.results[0]] = {spaces_.positions.at(old.item).cut, results[1]};
    }
  }

  /// Each of the three is a length and some buffers.
  Values mergeSlots(const Accumulate& node, const Values& left, const Values& right) {
    const Values views = b_.map(right[0], [&](Value slot) {
      const Values earlier = b_.at({left.begin() + 1, left.end()}, slot);
      return apply(node.op, join(earlier, b_.at({right.begin() + 1, right.end()}, slot)));
    });
    return join({right[0]}, b_.materialize(views, right[0]));
  }

  template <class Facts>
  void handOn(Facts& facts, size_t result) const {
    if (const auto* fact = factIn(facts, body_.results[result])) facts[stmt_.results[result]] = *fact;
  }

  State& state_;
  Spaces& spaces_;
  const Stmt& stmt_;
  const Region& body_;
  Space space_;
  Value guard_;  ///< Where it is false, the results are not used.
  Values inputs_;
  Values inputsSoFar_;  ///< The same for the code of an item.
  std::unordered_map<const Stmt*, Work> work_;
};

}  // namespace

Values emitSweep(Context& cx, const Stmt& stmt) {
  Sweeper sweeper(cx, cx.scope, stmt);
  const auto* map = stmt.as<Map>();
  return map ? sweeper.emitMap(*map) : sweeper.emitPass();
}

Values emitShares(Context& cx, const Rewriter& scope, const Stmt& pass) {
  return Sweeper(cx, scope, pass).emitShares();
}

}  // namespace pipec::split
