// Each running state starts again at a row's first item, and is stored at its last. Dense and packed stores
// need no such care: the rows' results simply follow each other.
#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/passes/Restart.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/RowSlots.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Emits what replaces a `Combine`. An operator that uses the row's values needs the row, so the state then ends with
/// the latest.
class Restarter {
 public:
  Restarter(const RowCode& code, const Stmt& stmt) : b_(code.builder()), stmt_(stmt), combine_(*stmt.as<Combine>()) {
    const Values used = capturedBy(combine_.op);
    if (std::ranges::any_of(used, [&](Value value) { return code.defines(value); })) captures_ = code.capture(used);
  }

  States emit(const Item& item, Value isFirst) const {
    if (!captures_) return restartedAt(b_, std::get<Combine>(item.scope.copy(stmt_)), isFirst);
    const Values own =
        b_.select(item.scope.mapped(combine_.guard), item.scope.mapped(combine_.items), combine_.initial);
    const Values initial = join(combine_.initial, {b_.integer(0)});
    Region op = b_.operatorRegion(b_.module().typesOf(join(initial, initial)), [&](Values fields) {
      const Value right = fields.pop_back_val();
      const Value row = b_.compute(Op::Max, {fields[initial.size() - 1], right});
      fields.erase(fields.begin() + std::ssize(combine_.initial));
      ViewReader scope(b_);
      captures_->bindIn(scope, b_, row);
      return join(scope.apply(combine_.op, fields), {row});
    });
    const Combine withRow{Algebra::Associative, initial, join(own, {item.row}), b_.boolean(true), std::move(op)};
    States states = restartedAt(b_, withRow, isFirst);
    states.before.pop_back();
    states.after.pop_back();
    return states;
  }

 private:
  Builder& b_;
  const Stmt& stmt_;
  const Combine& combine_;
  std::optional<Captures> captures_;
};

/// What the flat pass made of the results of the row's pass, by their names in its body.
struct Outcome {
  FlatRows flat;
  std::map<const Stmt*, RowSlots> slots;
  std::map<Value, Value> buffers;
  std::map<const Stmt*, Ends> packed;  ///< For the counts that index stores.

  Value read(ViewReader& row, Value result) const {
    Builder& b = flat.code().builder();
    const Stmt* stmt = b.module().definitionOf(result);
    const Value number = row.mapped(flat.code().row());
    const Value buffer = buffers.at(result);
    if (slots.contains(stmt)) return slots.at(stmt).partOf(row, buffer);
    if (packed.contains(stmt)) return packed.at(stmt).lengthOf(b, number);
    const auto* store = stmt->as<Store>();
    if (!store) return flat.totalOf(number, buffer);
    const auto ends = packed.find(b.module().definitionOf(store->index));
    if (ends != packed.end())
      return slice(b, buffer, ends->second.startOf(b, number), ends->second.lengthOf(b, number));
    flat.adoptLength(row);
    return flat.partOf(row, buffer);
  }
};

class Spreader {
 public:
  Spreader(const FlatRows& flat, const Stmt& pass)
      : b_(flat.code().builder()),
        m_(b_.module()),
        pass_(pass),
        body_(*pass.regions[0]),
        outcome_{flat, slotsOf(flat.code(), pass)},
        yielded_(body_.results) {
    for (const Stmt* stmt : body_.body) {
      if (stmt->is<Combine>()) restarters_.try_emplace(stmt, flat.code(), *stmt);
      if (const Stmt* count = packingCountOf(*stmt)) {
        outcome_.packed[count] = {};
        yielded_.push_back(count->results.back());
      }
    }
  }

  Outcome run() && {
    const FlatRows& flat = outcome_.flat;
    for (const Value result : yielded_) {
      if (const auto* combine = m_.definedBy<Combine>(result)) {
        const Value identity = combine->initial[m_.positionOf(result) % combine->initial.size()];
        rooms_[result] = flat.roomForTotals(identity);
      }
    }
    Values captured = pass_.inputs;
    for (const auto& entry : outcome_.slots) captured = join(std::move(captured), entry.second.captured());
    const Values buffers = flat.pass(captured, [&](const Item& item) { return emitBody(item); });
    for (size_t i = 0; i < buffers.size(); ++i) outcome_.buffers[yielded_[i]] = buffers[i];
    for (auto& [count, ends] : outcome_.packed) ends = runningTotals(outcome_.buffers.at(count->results.back()));
    return std::move(outcome_);
  }

 private:
  const Stmt* packingCountOf(const Stmt& stmt) const {
    const auto* store = stmt.as<Store>();
    return store && !store->into ? m_.definitionOf(store->index) : nullptr;
  }

  Values emitBody(const Item& item) {
    item.scope.bind(body_.params, {item.index});
    for (const Stmt* stmt : body_.body) {
      if (!stmt->positional) {
        item.scope.run({stmt});
      } else {
        item.scope.bind(stmt->results, stmt->is<Combine>() ? emitCombine(item, *stmt) : emitWrite(item, *stmt));
      }
    }
    return item.scope.mapped(yielded_);
  }

  /// In place of totals it gives the buffers that hold them.
  Values emitCombine(const Item& item, const Stmt& stmt) {
    const FlatRows& flat = outcome_.flat;
    const States states = restarters_.at(&stmt).emit(item, flat.isFirst(item.position));
    Values totals = statesOf(stmt.results).total;
    for (size_t i = 0; i < totals.size(); ++i) {
      if (rooms_.contains(totals[i])) totals[i] = flat.storeTotal(item, rooms_.at(totals[i]), states.after[i]);
    }
    return join(join(states.before, states.after), totals);
  }

  Values emitWrite(const Item& item, const Stmt& stmt) {
    Node node = item.scope.copy(stmt);
    if (const auto slots = outcome_.slots.find(&stmt); slots != outcome_.slots.end()) {
      slots->second.redirect(item.scope, node);
    } else if (const Stmt* packing = packingCountOf(stmt)) {
      std::get<Store>(node).index = count(b_, item.scope.mapped(packing->as<Combine>()->guard)).before[0];
    } else {
      std::get<Store>(node).index = item.position;
    }
    return b_.emit(std::move(node));
  }

  Ends runningTotals(Value counts) const {
    return {b_.pass(outcome_.flat.code().rows(), [&](Value row) {
      return b_.store(row, combineBy(b_, Op::Add, outcome_.flat.totalOf(row, counts)).after);
    })[0]};
  }

  Builder& b_;
  Module& m_;
  const Stmt& pass_;
  const Region& body_;
  Outcome outcome_;
  Values yielded_;
  std::map<const Stmt*, Restarter> restarters_;
  std::map<Value, Value> rooms_;  ///< For the totals that are yielded.
};

}  // namespace

Replacement spreadPass(const FlatRows& flat, const Stmt& pass) {
  return [outcome = Spreader(flat, pass).run(), &pass](ViewReader& row) {
    Values results;
    for (const Value result : pass.regions[0]->results) results.push_back(outcome.read(row, result));
    return results;
  };
}

}  // namespace pipec::passes::lift
