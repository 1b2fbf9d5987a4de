// A reduction stays in its row, in a pass over the rows that is balanced by their items.
#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Emits any table that it needs, and gives a way to emit the sum of the lengths before a row, give or take a constant.
std::function<Value(Value row)> startsOf(const RowCode& code, const Shape& shape) {
  Builder& b = code.builder();
  if (shape.width) return [&b, width = shape.width](Value row) { return b.compute(Op::Mul, {row, width}); };
  if (shape.start) {
    // Without the row's checks, which would fail for the row after the last.
    return [&b, start = shape.start, captures = code.capture({shape.start})](Value row) {
      ViewReader scope(b);
      captures.bindIn(scope, b, row);
      return scope.mapped(start);
    };
  }
  const Ends ends{code.pass([&](ViewReader& row) {
    return storeAt(b, row.mapped(code.row()), combineBy(b, Op::Add, row.mapped(shape.length)).after);
  })[0]};
  return [&b, ends](Value row) { return ends.startOf(b, row); };
}

}  // namespace

Replacement sharePass(const RowCode& code, const Shape& shape, const Stmt& stmt) {
  Builder& b = code.builder();
  const auto startOf = startsOf(code, shape);
  const Values totals = code.pass([&](ViewReader& row) {
    const Value number = row.mapped(code.row());
    Pass shared = std::get<Pass>(row.copy(stmt));
    shared.start = startOf(number);
    return storeAt(b, number, b.emit(std::move(shared)));
  });
  return [&b, totals, number = code.row()](ViewReader& row) { return b.at(totals, row.mapped(number)); };
}

}  // namespace pipec::passes::lift
