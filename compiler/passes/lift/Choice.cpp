#include "compiler/passes/lift/Choice.h"

#include <algorithm>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/lift/Leaders.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {

using namespace ir;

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

Choice chooseSchedule(const RowCode& code, const Stmt& pass, bool bounded, bool scans) {
  Builder& b = code.builder();
  const auto atMost = [&](Value value, int64_t limit) { return b.compute(Op::Le, {value, b.integer(limit)}); };
  const auto share = [&](Value value, int64_t parts) { return b.compute(Op::FloorDiv, {value, b.integer(parts)}); };

  const bool scattered = walksOwnStretch(code, b.module(), *pass.regions[0]);
  const Value affordable = bounded || scattered ? b.boolean(true) : atMost(code.rows(), tuning::kFewRows);
  const RowLengths lengths = measure(code.onlyIf(affordable), pass.as<Pass>()->length, pass);
  // A shared pass suits rows of any lengths, so nobody need wait to hear them.
  if (scattered && !scans && (bounded || lengths.width)) return {lengths, b.boolean(true)};

  Value loopsAreFast = b.compute(Op::Le, {lengths.longest, share(lengths.total, tuning::kBusyThreads)});
  if (scattered) {
    const Value mostlyShort = b.compute(Op::Le, {share(lengths.total, tuning::kShortRow), code.rows()});
    const Value tooMany = b.negation(atMost(lengths.total, tuning::kMaxMarkedItems));
    const Value excused = lengths.width ? b.boolean(false) : b.compute(Op::Or, {mostlyShort, tooMany});
    loopsAreFast = b.compute(Op::And, {loopsAreFast, excused});
  }
  const Value loops = b.compute(Op::Or, {atMost(lengths.longest, tuning::kShortRow), loopsAreFast});
  // Positions among countless items could wrap.
  const Value mayBeSpread = b.compute(Op::And, {affordable, atMost(lengths.total, kCountlessItems - 1)});
  return {lengths, b.compute(Op::And, {mayBeSpread, b.negation(loops)})};
}

Replacement loopInRow(Builder& builder, const Stmt& pass) {
  return [&](ViewReader& row) { return emitAsLoop(builder, withTiesSettled(builder, std::get<Pass>(row.copy(pass)))); };
}

Replacement either(Builder& builder, Value condition, Replacement then, Replacement otherwise) {
  return [&builder, condition, then = std::move(then), otherwise = std::move(otherwise)](ViewReader& row) {
    return builder.branch(condition, [&] { return then(row); }, [&] { return otherwise(row); });
  };
}

}  // namespace pipec::passes::lift
