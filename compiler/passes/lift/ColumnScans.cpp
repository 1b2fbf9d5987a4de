// Each column is cut into parts, and neighbouring threads take neighbouring columns. One pass totals the parts, one
// goes down those totals, and one scans each part. That adds the same items in the same order as the first did, and
// then the earlier parts' total, so a running total of floats ends in one part on just the value that it starts from in
// the next.
#include <algorithm>

#include "compiler/ir/Phases.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/lift/Columns.h"
#include "compiler/passes/lift/RowLengths.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

class ColumnScanner {
 public:
  ColumnScanner(const RowCode& code, const Stmt& stmt)
      : b_(code.builder()),
        code_(code),
        pass_(*stmt.as<Pass>()),
        scans_(phasesOf(pass_.body).scans),
        captures_(code.capture(stmt.inputs)),
        items_(measure(code, pass_.length, stmt).total) {
    // One thread goes down all the totals, so there should be no more parts than each has rows.
    const Value bits = b_.compute(Op::Sub, {b_.integer(64), b_.compute(Op::LeadingZeros, {pass_.length})});
    const Value root = b_.compute(Op::Shl, {b_.integer(1), quotientOf(b_, bits, b_.integer(2))});
    const Value wanted = b_.compute(Op::Min, {quotientOf(b_, b_.integer(tuning::kColumnThreads), code.rows()), root});
    partLength_ = b_.compute(Op::Add, {quotientOf(b_, pass_.length, wanted), b_.integer(1)});
    wholeParts_ = quotientOf(b_, pass_.length, partLength_);
  }

  Replacement run() const {
    const Values buffers = scanParts(prefixesOf(totalParts()));
    return [&b = b_, buffers, code = code_, height = pass_.length](ViewReader& row) {
      return b.map(height, [&](Value index) {
        return b.at(buffers, b.compute(Op::Add, {b.compute(Op::Mul, {index, code.rows()}), row.mapped(code.row())}));
      });
    };
  }

 private:
  Value times(Value a, Value b) const { return b_.compute(Op::Mul, {a, b}); }
  Value placeOf(Value row, Value column) const { return b_.compute(Op::Add, {times(row, code_.rows()), column}); }
  Value rowOf(Value part, Value step) const { return b_.compute(Op::Add, {times(part, partLength_), step}); }

  /// Gives a buffer for each field of each state, with a row for each whole part.
  Values totalParts() const {
    Region body{pass_.body.params, {}, {}};
    const Phases phases = phasesOf(pass_.body);
    std::ranges::copy_if(pass_.body.body, std::back_inserter(body.body),
                         [&](const Stmt* stmt) { return phases.phaseOf.at(stmt) == 0 && !stmt->is<Store>(); });
    for (const Stmt* scan : scans_) llvm::append_range(body.results, statesOf(scan->results).total);
    return overParts(code_, captures_, wholeParts_, [&](const ColumnPart& at) {
      const Region steps = b_.overPositions([&](Value step) { return at.scope.apply(body, {rowOf(at.part, step)}); });
      return b_.store(at.position, emitAsLoop(b_, {partLength_, steps}));
    });
  }

  /// The states after each of those parts.
  Values prefixesOf(const Values& totals) const {
    return overParts(code_, captures_, b_.integer(1), [&](const ColumnPart& at) {
      return b_.pass(wholeParts_, [&](Value part) {
        const Value place = placeOf(part, at.column);
        Values buffers;
        for (const Stmt* scan : scans_) {
          Combine combine = withoutItems(b_, at.scope, *scan);
          combine.algebra = Algebra::Sequential;
          combine.sums.clear();
          for (size_t i = 0; i < combine.initial.size(); ++i)
            combine.items.push_back(b_.at(totals[buffers.size() + i], place));
          for (const Value field : statesOf(b_.emit(std::move(combine))).after)
            buffers.push_back(storeAt(place, field, times(wholeParts_, code_.rows())));
        }
        return buffers;
      });
    });
  }

  Values scanParts(const Values& prefixes) const {
    return overParts(code_, captures_, b_.compute(Op::Add, {wholeParts_, b_.integer(1)}), [&](const ColumnPart& at) {
      const Value follows = b_.compute(Op::Lt, {b_.integer(0), at.part});
      const Values loaded = b_.at(prefixes, b_.compute(Op::Sub, {at.position, code_.rows()}));
      std::map<const Stmt*, Values> before;
      auto next = loaded.begin();
      for (const Stmt* scan : scans_) {
        for (const Value identity : scan->as<Combine>()->initial)
          before[scan].push_back(b_.select(follows, *next++, identity));
      }
      const Value left = b_.compute(Op::Sub, {pass_.length, times(at.part, partLength_)});
      return b_.pass(b_.compute(Op::Min, {left, partLength_}),
                     [&](Value step) { return emitStep(at, rowOf(at.part, step), before); });
    });
  }

  Values emitStep(const ColumnPart& at, Value row, const std::map<const Stmt*, Values>& before) const {
    at.scope.bind(pass_.body.params, {row});
    for (const Stmt* stmt : pass_.body.body) {
      if (const auto* store = stmt->as<Store>()) {
        at.scope.bind(stmt->results, {storeAt(placeOf(row, at.column), at.scope.mapped(store->item), items_)});
      } else if (stmt->is<Combine>()) {
        Combine combine = std::get<Combine>(at.scope.copy(*stmt));
        combine.algebra = Algebra::Sequential;
        const States own = statesOf(b_.emit(std::move(combine)));
        const States names = statesOf(stmt->results);
        at.scope.bind(names.before, at.scope.apply(stmt->as<Combine>()->op, join(before.at(stmt), own.before)));
        at.scope.bind(names.after, at.scope.apply(stmt->as<Combine>()->op, join(before.at(stmt), own.after)));
      } else {
        at.scope.run({stmt});
      }
    }
    return at.scope.mapped(pass_.body.results);
  }

  Value storeAt(Value place, Value item, Value slots) const {
    return b_.emit(Store{.index = place, .item = item, .guard = b_.boolean(true), .slots = slots})[0];
  }

  Builder& b_;
  const RowCode& code_;
  const Pass& pass_;
  Block scans_;
  Captures captures_;
  Value items_, partLength_, wholeParts_;
};

}  // namespace

Replacement scanColumns(const RowCode& code, const Stmt& pass) {
  const Module& module = code.builder().module();
  const Region& body = *pass.regions[0];
  const Phases phases = phasesOf(body);
  const auto isPlain = [&](const Stmt* stmt) {
    const auto* store = stmt->as<Store>();
    if (!store) return !stmt->is<Accumulate>() && !stmt->effects.passes;
    return !store->slots && store->index == body.params[0] && module.constantOf(store->guard) == 1;
  };
  const bool suits = phases.depth == 1 && phases.reductions.empty() && std::ranges::all_of(body.body, isPlain) &&
                     std::ranges::none_of(module.typesOf(pass.results), &Type::isScalar);
  return suits ? ColumnScanner(code, pass).run() : nullptr;
}

}  // namespace pipec::passes::lift
