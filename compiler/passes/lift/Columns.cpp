// Neighbouring threads must take neighbouring columns, so that their loads coalesce. Where that makes too few threads,
// each column is cut into parts: one pass totals every part of every column, and a shared pass then joins the parts.
#include "compiler/passes/lift/Columns.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/lift/Choice.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

class ColumnCutter {
 public:
  ColumnCutter(const RowCode& code, const Stmt& stmt)
      : b_(code.builder()), m_(b_.module()), whole_(code), code_(code), stmt_(stmt), pass_(*stmt.as<Pass>()) {
    std::ranges::copy_if(pass_.body.body, std::back_inserter(combines_), &Stmt::positional);
    const Value wanted = b_.compute(Op::Min, {over(b_.integer(tuning::kColumnThreads), code.rows()),
                                              over(pass_.length, b_.integer(tuning::kShortRow))});
    cuts_ = b_.compute(Op::Lt, {b_.integer(1), wanted});
    code_ = code.onlyIf(cuts_);
    partLength_ = over(pass_.length, wanted);
    parts_ = over(pass_.length, partLength_);
  }

  Replacement run() const {
    measure(code_, pass_.length, stmt_);  // For the checks of the column's own code.
    const Values partials = totalParts();
    const Value skipped = b_.compute(Op::Sub, {times(parts_, partLength_), parts_});
    const Value length = b_.compute(Op::Sub, {pass_.length, skipped});
    const Region joins = b_.overPositions([&](Value index) { return joinParts(partials, index, skipped); });
    const Replacement shared = sharePass(code_, {.width = length}, *m_.add(Pass{length, joins}, {}));
    return either(b_, cuts_, shared, loopInRow(b_, stmt_));
  }

 private:
  Value plus(Value a, Value b) const { return b_.compute(Op::Add, {a, b}); }
  Value times(Value a, Value b) const { return b_.compute(Op::Mul, {a, b}); }
  Value over(Value a, Value b) const { return quotientOf(b_, a, b); }

  /// Where the order is free, parts take turns at the rows. The threads then read one unbroken stretch at each step,
  /// however narrow the matrix is.
  Value rowOf(Value part, Value step) const {
    const auto commutes = [](const Stmt* stmt) { return stmt->as<Combine>()->algebra >= Algebra::Commutative; };
    return std::ranges::all_of(combines_, commutes) ? plus(times(step, parts_), part)
                                                    : plus(times(part, partLength_), step);
  }

  /// Gives a buffer for each field of each state, with a row for each part.
  Values totalParts() const {
    Region body = pass_.body;
    body.results.clear();
    for (const Stmt* combine : combines_) llvm::append_range(body.results, statesOf(combine->results).total);
    const Value parts = b_.select(cuts_, parts_, b_.integer(0));
    return overParts(whole_, code_.capture(stmt_.inputs), parts, [&](const ColumnPart& at) {
      const Region steps = b_.overPositions([&](Value step) { return at.scope.apply(body, {rowOf(at.part, step)}); });
      return b_.store(at.position, emitAsLoop(b_, {partLength_, steps}));
    });
  }

  /// What a row adds to each state.
  Values itemsOf(Value row) const {
    ViewReader scope(b_);
    scope.bind(pass_.body.params, {row});
    Values items;
    for (const Stmt* stmt : pass_.body.body) {
      if (const auto* combine = stmt->as<Combine>()) {
        items = join(items, b_.select(scope.mapped(combine->guard), scope.mapped(combine->items), combine->initial));
      } else {
        scope.run({stmt});
      }
    }
    return items;
  }

  /// The parts' totals come first, and then the few rows that are left over.
  Values joinParts(const Values& partials, Value index, Value skipped) const {
    const Values items = b_.branch(
        b_.compute(Op::Lt, {index, parts_}),
        [&] { return b_.at(partials, plus(times(index, whole_.rows()), code_.row())); },
        [&] { return itemsOf(plus(index, skipped)); });
    ViewReader scope(b_);
    auto next = items.begin();
    for (const Stmt* stmt : combines_) {
      Combine combine = withoutItems(b_, scope, *stmt);
      while (combine.items.size() < combine.initial.size()) combine.items.push_back(*next++);
      // The parts have spent too many of the roundings to `f32` that a total may have.
      if (llvm::is_contained(combine.sums, SumField::Single)) combine.sums.clear();
      scope.bind(stmt->results, b_.emit(std::move(combine)));
    }
    return scope.mapped(pass_.body.results);
  }

  Builder& b_;
  Module& m_;
  const RowCode& whole_;
  RowCode code_;  ///< For no columns at all unless they are cut.
  const Stmt& stmt_;
  const Pass& pass_;
  Block combines_;
  Value cuts_, parts_, partLength_;
};

}  // namespace

Value quotientOf(Builder& builder, Value dividend, Value divisor) {
  return builder.compute(Op::FloorDiv, {dividend, builder.compute(Op::Max, {divisor, builder.integer(1)})});
}

Combine withoutItems(Builder& builder, ViewReader& scope, const Stmt& combine) {
  Combine copy = std::get<Combine>(scope.copy(combine));
  copy.items.clear();
  copy.guard = builder.boolean(true);
  return copy;
}

Values overParts(const RowCode& code, const Captures& captures, Value parts,
                 const std::function<Values(const ColumnPart&)>& fill) {
  Builder& b = code.builder();
  return b.pass(b.compute(Op::Mul, {parts, code.rows()}), [&](Value position) {
    const Value part = quotientOf(b, position, code.rows());
    const Value column = b.compute(Op::Sub, {position, b.compute(Op::Mul, {part, code.rows()})});
    ViewReader scope(b);
    captures.bindIn(scope, b, column);
    return fill({scope, position, part, column});
  });
}

bool walksColumn(const RowCode& code, const Stmt& pass) {
  const Module& module = code.builder().module();
  const Region& body = *pass.regions[0];
  const Value step = body.params[0];
  const auto expands = [&](Value value) { return value > step || code.defines(value); };
  const auto goesDown = [&](const Stmt* stmt) {
    const auto* load = stmt->as<Load>();
    const Linear index = load ? linearize(module, load->index, expands) : Linear{};
    if (!index.factors.contains(code.row())) return false;
    if (index.factors.contains(step)) return std::abs(index.factors.at(step)) > std::abs(index.factors.at(code.row()));
    // A multiple of the step, by a width.
    return std::ranges::any_of(llvm::make_first_range(index.factors), [&](Value term) {
      const Values* factors = module.operandsOf(term, Op::Mul);
      return factors && std::ranges::any_of(*factors, [&](Value factor) {
               return linearize(module, factor, expands).factors.contains(step);
             });
    });
  };
  return !code.defines(pass.as<Pass>()->length) && std::ranges::any_of(body.body, goesDown);
}

Replacement reduceColumns(const RowCode& code, const Stmt& pass) { return ColumnCutter(code, pass).run(); }

}  // namespace pipec::passes::lift
