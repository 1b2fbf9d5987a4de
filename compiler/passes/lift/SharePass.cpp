// A reduction stays in its row, in a pass over the rows. Those of one width get teams, and others are shared out by
// their items.
#include "compiler/ir/Monoid.h"
#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Emits any table that it needs, and gives a way to emit the sum of the lengths before a row, give or take a constant.
std::function<Value(Value row)> startsOf(const RowCode& code, const RowLengths& lengths) {
  Builder& b = code.builder();
  if (lengths.width) return [&b, width = lengths.width](Value row) { return b.compute(Op::Mul, {row, width}); };
  if (lengths.start) {
    // Without the row's checks, which would fail for the row after the last.
    return [&b, start = lengths.start, captures = code.capture({lengths.start})](Value row) {
      ViewReader scope(b);
      captures.bindIn(scope, b, row);
      return scope.mapped(start);
    };
  }
  const Ends ends{code.pass([&](ViewReader& row) {
    return b.store(row.mapped(code.row()), combineBy(b, Op::Add, row.mapped(lengths.length)).after);
  })[0]};
  return [&b, ends](Value row) { return ends.startOf(b, row); };
}

}  // namespace

Replacement sharePass(const RowCode& code, const RowLengths& lengths, const Stmt& stmt) {
  Builder& b = code.builder();
  const auto startOf = startsOf(code, lengths);
  const auto fill = [&](ViewReader& row) {
    const Value number = row.mapped(code.row());
    Pass shared = std::get<Pass>(row.copy(stmt));
    shared.sharing = {startOf(number)};
    return b.store(number, b.emit(std::move(shared)));
  };
  const Values totals = lengths.width ? code.pass(fill, Pass::Team{lengths.width, b.integer(0)}) : code.pass(fill);
  return [&b, totals, number = code.row()](ViewReader& row) { return b.at(totals, row.mapped(number)); };
}

}  // namespace pipec::passes::lift
