#include "compiler/passes/lift/RowLengths.h"

#include <algorithm>
#include <set>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Term.h"
#include "compiler/ir/Tuning.h"
#include "compiler/limits/Budget.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

RowLengths evenLengths(const RowCode& code, Value length, Value width) {
  Builder& b = code.builder();
  const Value mostRows = b.compute(Op::FloorDiv, {b.integer(INT64_MAX), b.compute(Op::Max, {width, b.integer(1)})});
  return {.length = length,
          .total = b.compute(Op::Mul, {b.compute(Op::Min, {code.rows(), mostRows}), width}),
          .fits = b.compute(Op::Le, {code.rows(), mostRows}),
          .longest = width,
          .width = width};
}

/// Adds the values of which a row's value is the least.
void addTermsOfLeast(const RowCode& code, Value value, std::set<Value>& terms) {
  limits::spend(limits::cost::kObject);
  const Values* both = code.defines(value) ? code.builder().module().operandsOf(value, Op::Min) : nullptr;
  if (!both) terms.insert(value);
  for (size_t i = 0; both && i < both->size() && terms.size() <= tuning::kMaxInvariantTerms; ++i)
    addTermsOfLeast(code, (*both)[i], terms);
}

/// Knows one length for all rows; `min(n - row * size, size)`, which is how `chunks` cuts an array; and the first so
/// many items of such a chunk.
std::optional<RowLengths> findWidth(const RowCode& code, Value length) {
  Builder& b = code.builder();
  const Module& m = b.module();
  if (!code.defines(length)) return evenLengths(code, length, length);

  std::set<Value> terms;
  addTermsOfLeast(code, length, terms);
  const auto varies = [&](Value value) { return code.defines(value); };
  if (terms.size() > tuning::kMaxInvariantTerms || std::ranges::count_if(terms, varies) != 1) return std::nullopt;
  const Values* rest = m.operandsOf(terms.extract(std::ranges::find_if(terms, varies)).value(), Op::Sub);
  const Values* start = rest ? m.operandsOf((*rest)[1], Op::Mul) : nullptr;
  if (!start || (*start)[0] != code.row() || !terms.contains((*start)[1]) || varies((*rest)[0])) return std::nullopt;
  const Term items{&b, (*rest)[0]};
  const Term size{&b, (*start)[1]};
  Term width = size;
  for (const Value limit : terms) width = min(width, limit);
  RowLengths lengths = evenLengths(code, length, width);
  const Term whole = items / size;
  lengths.total =
      min(items.like(lengths.total), width.value == size.value ? items : (whole * width) + (items - (whole * size)));
  return lengths;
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

void findStart(const RowCode& code, const Block& walkers, RowLengths& lengths) {
  Builder& b = code.builder();
  Values inputs;
  for (const Stmt* walker : walkers) inputs = join(std::move(inputs), walker->inputs);
  for (const Value input : inputs) {
    if (!code.defines(input) || b.module().typeOf(input) != Type{Scalar::I64}) continue;
    const Captures captures = code.capture({input, lengths.length});
    if (!growsByLength(code, captures, input, lengths.length)) continue;
    lengths.start = input;
    lengths.base = valueInRow(code, captures, input, b.integer(0));
    return;
  }
}

/// Emits, in a pass's body, the sum of the lengths, or -1 if that does not fit.
Value sumUnlessWrapped(Builder& b, Value length) {
  const Region add = b.operatorRegion({{Scalar::I64}, {Scalar::I64}}, [&](const Values& terms) {
    const Value sum = b.compute(Op::Add, terms);
    const Value signs = b.compute(Op::Or, {b.compute(Op::Or, terms), sum});
    return Values{b.compute(Op::Or, {sum, b.compute(Op::Shr, {signs, b.integer(63)})})};
  });
  return statesOf(b.emit(Combine{Algebra::Exact, {b.integer(0)}, {length}, b.boolean(true), add})).total[0];
}

}  // namespace

RowLengths measure(const RowCode& code, Value length, const Stmt& user) {
  Builder& b = code.builder();
  const std::optional<RowLengths> even = findWidth(code, length);
  const Block walkers = walkersOf(code, user);
  // A pass leaves the row's code behind to report errors, and needs them ruled out only if it could go astray.
  const bool needsChecks = code.hasChecks() && (user.is<Map>() || std::ranges::any_of(walkers, mayGoAstray));
  if (even && !needsChecks) return *even;

  const Values totals = code.pass([&](ViewReader& row) {
    const Value own = row.mapped(length);
    return Values{combineBy(b, Op::Add, own).total[0], combineBy(b, Op::Max, own).total[0], sumUnlessWrapped(b, own)};
  });
  RowLengths lengths{length, totals[0], b.boolean(true), totals[1], even ? even->width : Value{}};
  if (!even) findStart(code, walkers, lengths);
  // Adjacent rows are parts of one array.
  if (lengths.start || (even && even->fits == b.boolean(true))) return lengths;
  lengths.fits = b.compute(Op::Le, {b.integer(0), totals[2]});
  lengths.total = b.select(lengths.fits, totals[2], b.integer(kCountlessItems));
  return lengths;
}

}  // namespace pipec::passes::lift
