#include "compiler/passes/groups/Tables.h"

#include <algorithm>

#include "compiler/ir/SlotTotals.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/groups/Ranks.h"

namespace pipec::passes::groups {

using namespace ir;

Tables::Tables(const Module& module, const Reduction& reduction) : reduction_(reduction) {
  Combines combines = reduction.pass->regions[0]->body;
  std::erase_if(combines, std::not_fn(&Stmt::is<Combine>));
  const bool haveAtomics = std::ranges::all_of(
      combines, [&](const Stmt* stmt) { return !isRanked(stmt) && slotTotalOf(module, *stmt->as<Combine>()); });
  Combines shared;
  int64_t sharedBytes = 0;
  for (const Stmt* stmt : combines) {
    const Combine& combine = *stmt->as<Combine>();
    if (haveAtomics ||
        (!isRanked(stmt) && isAtomic(module, {.algebra = combine.algebra, .items = combine.items, .op = combine.op}))) {
      tables_.push_back({stmt});
      continue;
    }
    shared.push_back(stmt);
    if (isRanked(stmt)) sharedBytes += bytesOf(Scalar::I64);
    for (const Value field : combine.items) sharedBytes += bytesOf(module.scalarOf(field));
  }
  if (haveAtomics) return;
  const int64_t most = kMaxTableBytes / sharedBytes;
  slots_ = std::max(most / 2, std::min(most, tuning::kSlotsWorthALargeTable));
  tables_.push_back(std::move(shared));
}

Values Tables::fill(Builder& builder, Rewriter& scope, const KeySlots& keys, const ItemCode& enter) const {
  return slots_ ? fillInRounds(builder, scope, keys, enter) : fillAtomically(builder, scope, keys, enter);
}

Values Tables::fillAtomically(Builder& b, const Rewriter& scope, const KeySlots& keys, const ItemCode& enter) const {
  Module& module = b.module();
  const Value groups = keys.tabled().count;
  const Value areCached = b.compute(Op::Le, {keys.count(), b.integer(tuning::kMostCachedSlots)});
  // A sum has a bound that the host knows, and a product has none.
  Value sparse = groups;
  for (int64_t times = 1; times < tuning::kSparseSlotsPerGroup; times *= 2)
    sparse = b.compute(Op::Add, {sparse, sparse});
  const Value places = b.compute(Op::Min, {b.select(areCached, groups, sparse), keys.count()});
  const Value isByGroup = b.compute(Op::Lt, {places, keys.count()});

  std::vector<SlotTotal> totals;
  for (const Combines& table : tables_) totals.push_back(slotTotalOf(module, *table[0]->as<Combine>()).value());
  const SlotSweep sweep = [&](Extent extent, const auto& finish) {
    return keys.overItems(extent, [&](Value slot, const Values& item) {
      enter(slot, item);
      SlotItems own{b.select(isByGroup, keys.groupIn(b.select(isByGroup, slot, b.integer(0))), slot), {}, {}};
      for (const Combines& table : tables_) {
        own.items.push_back(scope.mapped(table[0]->as<Combine>()->items[0]));
        own.guards.push_back(scope.mapped(table[0]->as<Combine>()->guard));
      }
      return finish(own);
    });
  };
  const Values columns = totalBySlot(b, totals, keys.mostItems(), places, sweep);

  return b.pass(groups, [&](Value group) {
    const Value place = b.select(isByGroup, group, keys.slotOf(group));
    // A sum's excess is the only other field, and is zero.
    Rewriter results(b);
    for (const auto [table, column] : llvm::zip_equal(tables_, columns)) {
      const Values fields = statesOf(table[0]->results).total;
      results.bind(fields, module.zerosLike(fields));
      results.bind({fields[0]}, {b.at(column, place)});
    }
    return b.store(group, results.mapped(reduction_.pass->regions[0]->results));
  });
}

Values Tables::fillInRounds(Builder& b, Rewriter& scope, const KeySlots& keys, const ItemCode& enter) const {
  const Value atOnce = b.integer(slots_.value());
  Module& module = b.module();
  Values initial = {b.integer(0)};
  for (const Value total : reduction_.pass->results)
    initial.push_back(module.zero(Type::buffer(module.scalarOf(total))));

  // Each round fills a tableful of groups, and then takes their totals or keeps those of the earlier rounds.
  Region round = b.region(module.typesOf(initial), [&](const Values& state) {
    const Value first = state[0];
    const Value left = b.compute(Op::Sub, {keys.tabled().count, first});
    const Values table = accumulate(b, scope, keys, enter, first, b.compute(Op::Min, {left, atOnce}));
    const Values totals = b.pass(keys.tabled().count, [&](Value group) {
      const Value slot = b.compute(Op::Sub, {group, first});
      const Values earlier = b.at(Values(state.begin() + 1, state.end()), group);
      const Values latest = b.at(table, slot);
      return b.store(group, b.select(b.compute(Op::Lt, {slot, b.integer(0)}), earlier, latest));
    });
    return join({b.compute(Op::Lt, {atOnce, left}), b.compute(Op::Add, {first, atOnce})}, totals);
  });
  const Values last = b.emit(Loop{std::move(initial), std::move(round)});
  return {last.begin() + 1, last.end()};
}

Values Tables::accumulate(Builder& b, Rewriter& scope, const KeySlots& keys, const ItemCode& enter, Value first,
                          Value count) const {
  // The index of each buffer that holds a total.
  std::unordered_map<Value, size_t> placeOf;
  Values identities;
  for (const Combines& table : tables_) {
    for (const Stmt* stmt : table) {
      identities = join(std::move(identities), identityOf(b, scope, {stmt}));
      const Values totals = statesOf(stmt->results).total;
      for (size_t i = 0; i < totals.size(); ++i) placeOf[totals[i]] = identities.size() - totals.size() + i;
    }
  }
  const Values blank = b.pass(count, [&](Value slot) { return b.store(slot, identities); });
  const Values buffers = keys.overItems({}, [&](Value slot, const Values& item) {
    enter(slot, item);
    const Value index = b.compute(Op::Sub, {keys.groupIn(slot), first});
    Values filled;
    for (const Combines& table : tables_) {
      const Values identity = identityOf(b, scope, table);
      const auto into = blank.begin() + std::ssize(filled);
      const Value guard = table.size() == 1 ? scope.mapped(table[0]->as<Combine>()->guard) : b.boolean(true);
      filled = join(std::move(filled),
                    b.emit(Accumulate{algebraOf(table), Values(into, into + std::ssize(identity)), count, identity,
                                      index, itemsOf(b, scope, table), guard, operatorOf(b, scope, table)}));
    }
    return filled;
  });
  Values results;
  for (const Value total : reduction_.pass->regions[0]->results) results.push_back(buffers[placeOf.at(total)]);
  return results;
}

Values Tables::identityOf(Builder& b, const Rewriter& scope, const Combines& table) const {
  Values identity;
  for (const Stmt* stmt : table) {
    if (isRanked(stmt)) identity.push_back(b.integer(0));
    identity = join(std::move(identity), scope.mapped(stmt->as<Combine>()->initial));
  }
  return identity;
}

Values Tables::itemsOf(Builder& b, const Rewriter& scope, const Combines& table) const {
  Values items;
  for (const Stmt* stmt : table) {
    const Combine& combine = *stmt->as<Combine>();
    const Values own = join(isRanked(stmt) ? Values{b.integer(1)} : Values{}, scope.mapped(combine.items));
    const Value guard = table.size() == 1 ? b.boolean(true) : scope.mapped(combine.guard);
    items = join(std::move(items), b.select(guard, own, identityOf(b, scope, {stmt})));
  }
  return items;
}

Region Tables::operatorOf(Builder& b, Rewriter& scope, const Combines& table) const {
  const Values identity = identityOf(b, scope, table);
  return b.operatorRegion(b.module().typesOf(join(identity, identity)), [&](const Values& params) {
    Values results;
    for (const Stmt* stmt : table) {
      const Operator op = [&](const Values& operands) { return scope.apply(stmt->as<Combine>()->op, operands); };
      const auto width = std::ssize(identityOf(b, scope, {stmt}));
      const auto left = params.begin() + std::ssize(results);
      const auto right = left + std::ssize(identity);
      const Values earlier(left, left + width);
      const Values later(right, right + width);
      results =
          join(std::move(results), isRanked(stmt) ? combineRanked(b, op, reduction_.ranks.at(stmt), earlier, later)
                                                  : op(join(earlier, later)));
    }
    return results;
  });
}

/// The least free of its members'.
Algebra Tables::algebraOf(const Combines& table) const {
  Algebra algebra = Algebra::Exact;
  for (const Stmt* stmt : table)
    algebra = std::min(algebra, isRanked(stmt) ? Algebra::Associative : stmt->as<Combine>()->algebra);
  return algebra;
}

}  // namespace pipec::passes::groups
