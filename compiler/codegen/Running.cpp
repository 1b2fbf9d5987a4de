#include "compiler/codegen/Running.h"

#include <algorithm>

namespace pipec::codegen {

using ir::SumField;

Narrow::Narrow(const Evaluator& scope, ir::Block combines) : scope_(scope), combines_(std::move(combines)) {
  for (const ir::Stmt* stmt : combines_) {
    const ir::Combine& combine = *stmt->as<ir::Combine>();
    llvm::append_range(sums_, combine.sums);
    sums_.resize(sums_.size() + combine.initial.size() - combine.sums.size());
  }
}

Values Narrow::withExcess(const Values& narrow) const {
  Values state;
  auto next = narrow.begin();
  for (const auto field : sums_)
    state.push_back(field == SumField::Excess ? scope_.emitter().constant(Scalar::F64, 0) : *next++);
  return state;
}

Values Narrow::from(const Values& wide) const {
  Values narrow;
  for (const auto [field, value] : llvm::zip_equal(sums_, wide)) {
    if (field != SumField::Excess) narrow.push_back(field == SumField::Single ? value.to(Scalar::F32) : value);
  }
  return narrow;
}

Values Narrow::widen(const Values& narrow) const {
  Values wide = withExcess(narrow);
  for (auto [field, value] : llvm::zip_equal(sums_, wide)) {
    if (field == SumField::Single) value = value.to(Scalar::F64);
  }
  return wide;
}

/// A sum's operator only adds and chooses, so it takes `f32`s as well.
Monoid Narrow::monoid() const {
  Monoid monoid = productOf(scope_, combines_);
  monoid.identity = from(monoid.identity);
  monoid.combine = [*this, wide = std::move(monoid.combine)](const Values& left, const Values& right) {
    return from(wide(withExcess(left), withExcess(right)));
  };
  return monoid;
}

Running::Running(const Evaluator& scope, const ir::Stmt& combine, const Values& state)
    : scope_(scope), combine_(*combine.as<ir::Combine>()), narrow_(scope, {&combine}), flushed_(state) {
  if (sumsFloats(&combine)) recent_.emplace(narrow_.monoid().identity);
}

Values Running::get() const {
  return recent_ ? scope_.apply(combine_.op, join(flushed_.get(), narrow_.widen(recent_->get()))) : flushed_.get();
}

void Running::add(const Values& items) const {
  if (recent_) return recent_->set(narrow_.monoid().combine(recent_->get(), narrow_.from(items)));
  flushed_.set(scope_.apply(combine_.op, join(flushed_.get(), items)));
}

void Running::advance(const Evaluator& item, Value active) const {
  const Value guard = active & item[combine_.guard];
  if (recent_) {
    const Values own = select(guard, narrow_.from(item[combine_.items]), narrow_.monoid().identity);
    return recent_->set(narrow_.monoid().combine(recent_->get(), own));
  }
  flushed_.set(codegen::advance(scope_, combine_, flushed_.get(), item, active));
}

void Running::addProduct(const Values& factors) const {
  if (recent_) recent_->set({compute(ir::Op::Fma, factors[0].type, join(factors, recent_->get()))});
}

void Running::flush() const {
  if (!recent_) return;
  flushed_.set(get());
  recent_->set(narrow_.monoid().identity);
}

Values Running::save() const { return recent_ ? join(flushed_.get(), recent_->get()) : flushed_.get(); }

void Running::restore(const Values& saved) const {
  flushed_.set(saved);
  if (recent_) recent_->set({saved.begin() + std::ssize(combine_.initial), saved.end()});
}

void flush(const RunningStates& states) {
  // In an order that does not depend on addresses.
  std::map<ir::Value, const Running*> byResult;
  for (const auto& [stmt, state] : states) byResult[stmt->results[0]] = &state;
  for (const auto& entry : byResult) entry.second->flush();
}

void loopInRuns(Value first, Value end, const RunningStates& states, bool unrolls,
                const std::function<void(Value)>& body) {
  if (std::ranges::none_of(llvm::make_first_range(states), sumsFloats)) return first.k->loop(first, end, 1, body);
  loopAndFlush(first, end, [&] { flush(states); }, unrolls, body);
}

void loopAndFlush(Value first, Value end, const std::function<void()>& flushAll, bool unrolls,
                  const std::function<void(Value)>& body) {
  Emitter& k = *first.k;
  const auto run = [&](Value start, Operand count) {
    k.loop(k.i64(0), count, 1, [&](Value place) { body(start + place); });
    flushAll();
  };
  const Value whole = max(end - first, 0) / Running::kRun;
  if (!unrolls) {
    return k.loop(k.i64(0), whole + 1, 1, [&](Value number) {
      const Value start = first + (number * Running::kRun);
      run(start, min(end - start, Running::kRun));
    });
  }
  const Value rest = first + (whole * Running::kRun);
  k.loop(first, rest, Running::kRun, [&](Value start) { run(start, Running::kRun); });
  run(rest, end - rest);
}

}  // namespace pipec::codegen
