#include "compiler/passes/lift/Shape.h"

#include <algorithm>

#include "compiler/ir/Linear.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

Shape evenShape(Value length, Value width, Value total) {
  return {.length = length, .total = total, .longest = width, .width = width};
}

/// Knows one length for all rows, and `min(n - row * width, width)`, which is how `chunks` cuts an array.
std::optional<Shape> findWidth(const RowCode& code, Value length) {
  Builder& b = code.builder();
  const Module& m = b.module();
  const auto whole = [&](Value width) { return b.compute(Op::Mul, {code.rows(), width}); };
  if (!code.defines(length)) return evenShape(length, length, whole(length));

  const Values* least = m.operandsOf(length, Op::Min);
  const Values* rest = least ? m.operandsOf((*least)[0], Op::Sub) : nullptr;
  const Values* start = rest ? m.operandsOf((*rest)[1], Op::Mul) : nullptr;
  if (!start) return std::nullopt;
  const Value items = (*rest)[0];
  const Value width = (*least)[1];
  if (*start != Values{code.row(), width} || code.defines(width) || code.defines(items)) return std::nullopt;
  return evenShape(length, width, b.compute(Op::Min, {whole(width), items}));
}

Value valueInRow(const RowCode& code, const Captures& captures, Value value, Value number) {
  ViewReader scope(code.builder());
  captures.bindIn(scope, code.builder(), number);
  return scope.mapped(value);
}

/// The builder gives equal expressions one name, so that the end of a row cancels against the start of the next.
bool growsByLength(const RowCode& code, const Captures& captures, Value start, Value length) {
  Builder& b = code.builder();
  bool cancels = false;
  b.overPositions([&](Value row) {
    const Value end =
        b.compute(Op::Add, {valueInRow(code, captures, start, row), valueInRow(code, captures, length, row)});
    const Value next = valueInRow(code, captures, start, b.compute(Op::Add, {row, b.integer(1)}));
    const Linear gap = linearize(b.module(), b.compute(Op::Sub, {next, end}), [](Value) { return true; });
    cancels = gap.factors.empty() && gap.constant == 0;
    return Values{};
  });
  return cancels;
}

/// The statement, and the row's views that it reads.
Block walkersOf(const RowCode& code, const Stmt& user) {
  const Module& module = code.builder().module();
  Block walkers{&user};
  for (const Value operand : user.operands) {
    if (code.defines(operand) && module.definedBy<Map>(operand)) walkers.push_back(module.definitionOf(operand));
  }
  return walkers;
}

bool mayGoAstray(const Stmt* walker) {
  const Effects effects = effectsOf(walker->regions[0]->body);
  return effects.fails || effects.loops;
}

void findStart(const RowCode& code, const Block& walkers, Shape& shape) {
  Builder& b = code.builder();
  Values inputs;
  for (const Stmt* walker : walkers) inputs = join(std::move(inputs), walker->inputs);
  for (const Value input : inputs) {
    if (!code.defines(input) || b.module().typeOf(input) != Type{Scalar::I64}) continue;
    const Captures captures = code.capture({input, shape.length});
    if (!growsByLength(code, captures, input, shape.length)) continue;
    shape.start = input;
    shape.base = valueInRow(code, captures, input, b.integer(0));
    return;
  }
}

}  // namespace

Shape measure(const RowCode& code, Value length, const Stmt& user) {
  Builder& b = code.builder();
  const std::optional<Shape> even = findWidth(code, length);
  const Block walkers = walkersOf(code, user);
  // A pass leaves the row's code behind to report errors, and needs them ruled out only if it could go astray.
  const bool needsChecks = code.hasChecks() && (user.is<Map>() || std::ranges::any_of(walkers, mayGoAstray));
  if (even && !needsChecks) return *even;

  const Values totals = code.pass([&](ViewReader& row) {
    const Value own = row.mapped(length);
    return join(combineBy(b, Op::Add, own).total, combineBy(b, Op::Max, own).total);
  });
  Shape shape{length, totals[0], totals[1], even ? even->width : Value{}};
  if (!even) findStart(code, walkers, shape);
  return shape;
}

}  // namespace pipec::passes::lift
