#include "compiler/codegen/RowShare.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/Tuning.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

/// Leaves room to add lengths to a position.
constexpr int64_t kLongestLine = int64_t{1} << 61;

Value clamp(Value value, int64_t least, Operand most) { return min(max(value, least), most); }
Value quotient(Value a, Value b) { return (a.as(Scalar::U64) / b.as(Scalar::U64)).as(Scalar::I64); }

/// Whether any part of a row can be run without the others.
bool mayCutRows(const ir::Module& module, const ir::Pass& rows) {
  const ir::Block shared = ir::sharedPassesOf(rows.body);
  return shared.size() == 1 && ir::phasesOf(*shared[0]->regions[0]).depth == 0 &&
         (!rows.team || module.constantOf(rows.team->bytes) == 0);
}

}  // namespace

RowShare::RowShare(const Prologue& prologue, Value worker, Value workers, RowGrain grain)
    : k_(prologue.scope.emitter()), prologue_(prologue), worker_(worker), workers_(workers), sinceLook_(k_.i64(0)) {
  const ir::Module& module = prologue.scope.module();
  const ir::Block shared = ir::sharedPassesOf(prologue.pass.body);
  start_ = shared[0]->as<ir::Pass>()->sharing.value().start;

  base_ = startOf(k_.i64(0));
  total_ = clamp(positionOf(prologue.length), 0, kLongestLine);
  const Value busy = select(total_ < workers * grain.leastShareOfWaves, workers / grain.waves, workers);
  share_ = max(quotient(total_ + busy - 1, busy), grain.leastShare);
  low_ = worker * share_;
  high_ = low_ + share_;
  if (!mayCutRows(module, prologue.pass)) return;
  cutAbove_ = max(share_ / Tuning::kUncutPerShare, grain.longestUncut);
  for (const ir::Stmt* stmt : combinesOf(*shared[0]->as<ir::Pass>())) {
    stateWords_ += std::ssize(stmt->as<ir::Combine>()->initial);
  }
}

Value RowShare::hasWork() const {
  return ((worker_ == 0) | (low_ < total_)) & (prologue_.length > 0) & !prologue_.scope.runHasFailed();
}

Evaluator RowShare::evaluate(Value row, const ir::Values& values) const {
  Evaluator scope = prologue_.scope.inner();
  scope.bind(prologue_.pass.body.params[0], row);
  for (const ir::Stmt* stmt : codeFor(prologue_.pass.body, values)) scope.run(*stmt);
  return scope;
}

Value RowShare::startOf(Value row) const { return evaluate(row, {start_})[start_]; }

Value RowShare::positionOf(Value row) const { return startOf(row) - base_ + (row * Tuning::kRowWeight); }

RowShare::Place RowShare::placeOf(Value row) const { return {positionOf(row), startOf(row + 1) - startOf(row)}; }

std::pair<Value, Value> RowShare::rowsBetween(Value atLow, Value atHigh) const {
  const Value first = select(worker_ == 0, k_.i64(0), atLow);
  const Value end = select(high_ >= total_, prologue_.length, atHigh);
  if (!mayCut()) return {first, end};
  const Place before = placeOf(max(first - 1, 0));
  const Value reachesHere = (first > 0) & isCut(before) & (before.at + before.extent > low_);
  return {select(reachesHere, first - 1, first), end};
}

Value RowShare::goesOnAfter(Value extent) const {
  if (!prologue_.scope.mayFail()) return k_.boolean(true);
  const Var goesOn(k_.boolean(true));
  sinceLook_.set(sinceLook_.get() + clamp(extent, Tuning::kRowWeight, Tuning::kRowItemsBetweenPolls));
  k_.rarely(sinceLook_.get() >= Tuning::kRowItemsBetweenPolls, [&] {
    sinceLook_.set(k_.i64(0));
    goesOn.set(!prologue_.scope.runHasFailed());
  });
  return goesOn.get();
}

Value RowShare::isCut(const Place& place) const { return cutAbove_ ? place.extent > *cutAbove_ : k_.boolean(false); }

RowShare::Part RowShare::partOf(const Place& place, Value length) const {
  if (!mayCut()) return {k_.i64(0), length};
  const Value cut = isCut(place);
  const auto cutAt = [&](Value position) {
    return min((position - place.at + (Tuning::kCutStep - 1)) & -Tuning::kCutStep, length);
  };
  return {select(cut, max(cutAt(low_), 0), 0), select(cut & (place.at + place.extent > high_), cutAt(high_), length)};
}

Value RowShare::isSplit(const Place& place) const {
  return isCut(place) & ((place.at < low_) | (place.at + place.extent > high_));
}

// Wrong starts must not lead outside the scratch memory.
RowShare::Crew RowShare::crewOf(const Place& place) const {
  const Value first = clamp(quotient(place.at, share_), 0, workers_ - 1);
  const Value last = clamp(quotient(place.at + place.extent - 1, share_), 0, workers_ - 1);
  return {first, last - first + 1};
}

// A worker has at most two split rows: one that reaches its stretch, and one that starts there.
Value RowShare::boxOf(const Crew& crew, Value worker) const {
  return (worker * 2) + (worker == crew.first).to(Scalar::I64);
}

Value RowShare::handIn(const Crew& crew, const Values& state) const {
  const Partials parts(k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kScratch)), stateWords_);
  parts.put(boxOf(crew, worker_), 0, state);
  return arrive(k_, k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kZeroed)) + crew.first, crew.count);
}

Values RowShare::collect(const Crew& crew, const Monoid& monoid, Value first, Value end) const {
  const Partials parts(k_.globalArray(Scalar::U64, argumentOf(k_, plan::Kernel::kScratch)), stateWords_);
  const Vars total(monoid.identity);
  k_.loop(first, min(end, crew.count), 1, [&](Value part) {
    total.set(monoid.combine(total.get(), parts.get(boxOf(crew, crew.first + part), 0, monoid.identity)));
  });
  return total.get();
}

}  // namespace pipec::codegen
