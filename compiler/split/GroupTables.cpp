// Groups whose rows are only reduced. Each chunk is grouped by itself, and its state is its keys and their totals.
#include "compiler/split/Steps.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/passes/groups/Ranks.h"
#include "compiler/passes/groups/Readers.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {
namespace {

using namespace ir;
using passes::groups::Fetch;
using passes::groups::Readers;
using passes::groups::Reduction;

/// Copies the groups' readers, with each reduction of a row replaced by a load of its totals.
class Tabulator : public Rewriter {
 public:
  Tabulator(Builder& builder, const Stmt& grouping, const Readers& readers, State& state)
      : Rewriter(builder),
        node_(*grouping.as<GroupBy>()),
        leaves_(grouping.results),
        readers_(readers),
        state_(state),
        own_(b_.emit(GroupBy{node_.array, node_.keys, node_.sorted, {}, node_.hashed})),
        lengths_(1 + std::ssize(node_.keys.results)) {
    const GroupBy::Chunked& code = *node_.chunked;
    const auto mergeKeys = [&](const Values& left, const Values& right) {
      Values both = ir::apply(b_, code.merge, join(left, right));
      mergedCount_ = both[0];
      inRight_ = both.pop_back_val();
      inLeft_ = both.pop_back_val();
      return both;
    };
    const Merged keys = state.define(b_, code.keys, {own_.begin(), own_.begin() + lengths_}, mergeKeys);

    const auto add = [&](const Values& left, const Values& right) {
      return Values{b_.compute(Op::Add, join(left, right))};
    };
    const Merged lengths = defineTable(b_.materialize({own_[lengths_]}, own_[0]), {b_.integer(0)}, add);
    bind({leaves_.begin(), leaves_.begin() + lengths_ + 1}, join(keys.total, lengths.total));
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto found = readers_.fetches.find(&stmt); found != readers_.fetches.end()) {
      const Fetch& fetch = found->second;
      return {b_.at(items_.at(fetch.combine)[fetch.column], mapped(fetch.group))};
    }
    if (const auto found = groupOf_.find(&stmt); found != groupOf_.end()) {
      Values totals;
      for (const Value total : stmt.regions[0]->results)
        totals.push_back(b_.at(totals_.at(total), mapped(found->second)));
      return totals;
    }
    if (const Value column = ownColumnOf(stmt)) return {b_.at(column, ownGroup_)};
    if (const auto found = readers_.reductionsIn.find(&stmt); found != readers_.reductionsIn.end()) {
      for (const Reduction& reduction : found->second) defineTotals(reduction);
    }
    return Rewriter::rewrite(stmt);
  }

 private:
  /// What a read of the current group's key or row becomes, while one of a chunk's rows is being reduced.
  Value ownColumnOf(const Stmt& stmt) const {
    const auto* at = ownGroup_ ? stmt.as<At>() : nullptr;
    if (!at || at->index != reduction_->group) return {};
    const auto leaf = std::ranges::find(leaves_, at->view) - leaves_.begin();
    return leaf == std::ssize(leaves_) || leaf == lengths_ ? Value{} : own_[leaf];
  }

  void defineTotals(const Reduction& reduction) {
    const Values buffers = reduceOwnRows(reduction);
    auto next = buffers.begin();
    for (const Stmt* stmt : reduction.pass->regions[0]->body) {
      const auto* combine = stmt->as<Combine>();
      if (!combine) continue;
      const auto ranks = reduction.ranks.find(stmt);
      const bool isRanked = ranks != reduction.ranks.end();
      const Values identity = join(Values(isRanked ? 1 : 0, b_.integer(0)), mapped(combine->initial));
      const auto op = [&](const Values& operands) { return apply(combine->op, operands); };
      const auto first = std::exchange(next, next + std::ssize(identity));
      const Merged table = defineTable({first, next}, identity, [&](const Values& left, const Values& right) {
        return isRanked ? passes::groups::combineRanked(b_, op, ranks->second, left, right) : op(join(left, right));
      });
      const Values totals = statesOf(stmt->results).total;
      for (size_t i = 0; i < totals.size(); ++i) totals_[totals[i]] = table.total[i + (isRanked ? 1 : 0)];
      if (std::ranges::any_of(readers_.fetches, [&](const auto& fetch) { return fetch.second.combine == stmt; })) {
        const size_t rank = 1 + ranks->second[0];
        items_[stmt] = defineItems(first[static_cast<ptrdiff_t>(rank)], table.both[rank], table.left[0]);
      }
    }
    groupOf_[reduction.pass] = reduction.group;
  }

  /// Buffers of each `Combine`'s totals for the chunk's groups, after the count of its items if it is given their
  /// ranks.
  Values reduceOwnRows(const Reduction& reduction) {
    reduction_ = &reduction;
    // A group's number among all is not known yet. If the reduction uses it, this makes it a second sweep.
    bind({reduction.group}, {mapped(leaves_[0])});
    const Region& body = *reduction.pass->regions[0];
    const Values views = b_.map(own_[0], [&](Value group) {
      ownGroup_ = group;
      run(reduction.setup);
      return b_.pass(b_.at(own_[lengths_], group), [&](Value position) {
        apply(body, {position});
        Values totals;
        for (const Stmt* stmt : body.body) {
          const auto* combine = stmt->as<Combine>();
          if (reduction.ranks.contains(stmt)) totals.push_back(count(b_, mapped(combine->guard)).total[0]);
          if (combine) totals = join(std::move(totals), mapped(statesOf(stmt->results).total));
        }
        return totals;
      });
    });
    ownGroup_ = {};
    return b_.materialize(views, own_[0]);
  }

  /// Makes a field with an entry for each key. Its leaves are given without their length.
  Merged defineTable(const Values& share, const Values& identity, const State::Merge& merge) {
    const auto mergeTables = [&](const Values& left, const Values& right) {
      const Values views = b_.map(mergedCount_, [&](Value group) {
        const Values earlier = entryIn(columnsOf(left), inLeft_, group, identity);
        return merge(earlier, entryIn(columnsOf(right), inRight_, group, identity));
      });
      return join({mergedCount_}, b_.materialize(views, mergedCount_));
    };
    const Merged table =
        state_.define(b_, state_.addField(tableLike(m_, identity)), join({own_[0]}, share), mergeTables);
    return {columnsOf(table.left), columnsOf(table.right), columnsOf(table.both), columnsOf(table.total)};
  }

  /// Makes a field with one item for each key: that of a rank in its row. Gives its columns for all chunks.
  Values defineItems(Value ownRanks, Value mergedRanks, Value leftCounts) {
    const auto rankOf = [&](Value ranks, Value group) { return b_.cast(Scalar::I64, b_.at(ranks, group)); };
    const Values share = b_.map(own_[0], [&](Value group) {
      const Values row = b_.at({own_.begin() + lengths_ + 1, own_.end()}, group);
      return b_.at(row, rankOf(ownRanks, group));
    });
    const auto merge = [&](const Values& left, const Values& right) {
      const Values items = b_.map(mergedCount_, [&](Value group) {
        const Value earlier = entryIn({leftCounts}, inLeft_, group, {b_.integer(0)})[0];
        return b_.branch(
            b_.compute(Op::Lt, {rankOf(mergedRanks, group), earlier}),
            [&] { return b_.at(columnsOf(left), b_.at(inLeft_, group)); },
            [&] { return b_.at(columnsOf(right), b_.at(inRight_, group)); });
      });
      return join({mergedCount_}, items);
    };
    return columnsOf(state_.define(b_, node_.chunked->items, join({own_[0]}, share), merge).total);
  }

  /// One side's entry for a merged key, which it may not have.
  Values entryIn(const Values& columns, Value places, Value group, const Values& otherwise) {
    const Value place = b_.at(places, group);
    const Values entry = b_.at(columns, place);
    return b_.select(b_.compute(Op::Lt, {place, b_.integer(0)}), otherwise, entry);
  }

  static Values columnsOf(const Values& array) { return {array.begin() + 1, array.end()}; }

  const GroupBy& node_;
  const Values& leaves_;
  const Readers& readers_;
  State& state_;
  Values own_;         ///< The leaves of the chunk's groups.
  ptrdiff_t lengths_;  ///< Which leaf has the rows' lengths.
  Value mergedCount_, inLeft_, inRight_;
  std::unordered_map<Value, Value> totals_;
  std::unordered_map<const Stmt*, Value> groupOf_;
  std::unordered_map<const Stmt*, Values> items_;  ///< By the `Combine` that chooses them.
  const Reduction* reduction_ = nullptr;
  Value ownGroup_;
};

}  // namespace

void tabulate(Module& module, State& state) {
  using namespace passes::groups;
  for (;;) {
    const auto backwards = module.body | std::views::reverse;
    const auto found = std::ranges::find_if(backwards, [](const Stmt* stmt) { return isChunkedStage(*stmt); });
    if (found == backwards.end()) return;
    const Stmt* last = *found;
    const Readers readers = findReaders(module, Use::Chunks, [&](const Stmt& stmt) {
      if (&stmt == last) return Treatment::Expose;
      // A grouping of totals may be given the rows, and only its sort shows whether it needs them.
      return !isChunkedStage(stmt) && state.needsOf(stmt).has(Role::Total) ? Treatment::Sort : Treatment::Keep;
    });
    if (!readers.refused.empty()) throw Obstacle(last->origin, kNeedsRows);
    module.body = readers.code;
    if (readers.groupings.empty()) continue;  // Nothing reads it.

    const auto place = std::ranges::find(readers.code, readers.groupings[0]);
    module.origin = last->origin;
    Builder b(module);
    b.splice({readers.code.begin(), place});
    Tabulator(b, **place, readers, state).run({place + 1, readers.code.end()});
    module.body = b.finish();
  }
}

}  // namespace pipec::split
