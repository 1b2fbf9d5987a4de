#include "compiler/passes/lift/Choice.h"

#include <algorithm>

#include "compiler/ir/Linear.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Work is balanced if it can keep this many threads busy for as long as the longest row takes.
constexpr int64_t kBusyThreads = 1 << 15;
/// A view must not take memory for each row of a generated array, beyond this many.
constexpr int64_t kFewRows = 1 << 18;
/// Past this many items, the rows probably overlap, and marks would take more memory than the items do.
constexpr int64_t kMaxMarkedItems = int64_t{1} << 32;

/// Whether each row walks its own stretch of a buffer, so that a thread for each row would scatter the loads. Threads
/// on windows, on the columns of a matrix or on one shared array load neighbouring items.
bool walksOwnStretch(const RowCode& code, const Module& module, const Region& body) {
  const Value index = body.params[0];
  return std::ranges::any_of(body.body, [&](const Stmt* stmt) {
    const auto* load = stmt->as<Load>();
    if (!load) return false;
    const Linear linear = linearize(module, load->index, [&](Value v) { return v > index || code.defines(v); });
    return linear.factors.contains(index) && std::ranges::any_of(linear.factors, [&](const auto& term) {
             return code.defines(term.first) && (term.first != code.row() || std::abs(term.second) > 1);
           });
  });
}

}  // namespace

Choice chooseSchedule(const RowCode& code, const Stmt& pass, bool bounded, bool scans) {
  Builder& b = code.builder();
  const auto atMost = [&](Value value, int64_t limit) { return b.compute(Op::Le, {value, b.integer(limit)}); };
  const auto share = [&](Value value, int64_t parts) { return b.compute(Op::FloorDiv, {value, b.integer(parts)}); };

  const bool scattered = walksOwnStretch(code, b.module(), *pass.regions[0]);
  const Value affordable = bounded || scattered ? b.boolean(true) : atMost(code.rows(), kFewRows);
  const Shape shape = measure(code.onlyIf(affordable), pass.as<Pass>()->length, pass);
  // A shared pass suits rows of any lengths, so nobody need wait to hear them.
  if (scattered && !scans && (bounded || shape.width)) return {shape, b.boolean(true)};

  Value loopsAreFast = b.compute(Op::Le, {shape.longest, share(shape.total, kBusyThreads)});
  if (scattered) {
    const Value mostlyShort = b.compute(Op::Le, {share(shape.total, kShortRow), code.rows()});
    const Value tooMany = b.negation(atMost(shape.total, kMaxMarkedItems));
    const Value excused = shape.width ? b.boolean(false) : b.compute(Op::Or, {mostlyShort, tooMany});
    loopsAreFast = b.compute(Op::And, {loopsAreFast, excused});
  }
  const Value loops = b.compute(Op::Or, {atMost(shape.longest, kShortRow), loopsAreFast});
  // Positions among countless items could wrap.
  const Value mayBeSpread = b.compute(Op::And, {affordable, atMost(shape.total, kCountlessItems - 1)});
  return {shape, b.compute(Op::And, {mayBeSpread, b.negation(loops)})};
}

Replacement loopInRow(Builder& builder, const Stmt& pass) {
  return [&](ViewReader& row) { return emitAsLoop(builder, std::get<Pass>(row.copy(pass))); };
}

Replacement either(Builder& builder, Value condition, Replacement then, Replacement otherwise) {
  return [&builder, condition, then = std::move(then), otherwise = std::move(otherwise)](ViewReader& row) {
    return builder.branch(condition, [&] { return then(row); }, [&] { return otherwise(row); });
  };
}

}  // namespace pipec::passes::lift
