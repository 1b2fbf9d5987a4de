#include "compiler/ir/Sums.h"

#include <limits>

namespace pipec::ir {

SumFields sumFieldsFor(Scalar item) {
  return item == Scalar::F64 ? SumFields{SumField::Double, SumField::Excess} : SumFields{SumField::Single};
}

Values addSums(Builder& builder, const Values& left, const Values& right) {
  const auto add = [&](Value a, Value b) { return builder.compute(Op::Add, {a, b}); };
  const auto subtract = [&](Value a, Value b) { return builder.compute(Op::Sub, {a, b}); };
  if (left.size() == 1) return {add(left[0], right[0])};

  // Knuth's two-sum finds the exact error of an addition. An infinite total has none.
  const Value term = subtract(right[0], left[1]);
  const Value total = add(left[0], term);
  const Value termTaken = subtract(total, left[0]);
  const Value onLeft = subtract(subtract(total, termTaken), left[0]);
  const Value excess = add(onLeft, subtract(termTaken, term));
  Module& module = builder.module();
  const Value infinity =
      module.constant(Scalar::F64, encodeFloat(Scalar::F64, std::numeric_limits<double>::infinity()));
  const Value isFinite = builder.compute(Op::Lt, {builder.compute(Op::Abs, {excess}), infinity});
  return {total, builder.select(isFinite, excess, module.zero({Scalar::F64}))};
}

Values narrowed(Builder& builder, const SumFields& sums, const Values& wide) {
  if (sums.empty()) return wide;
  Values narrow;
  for (const auto [field, value] : llvm::zip_equal(sums, wide)) {
    if (field != SumField::Excess)
      narrow.push_back(field == SumField::Single ? builder.cast(Scalar::F32, value) : value);
  }
  return narrow;
}

Values widened(Builder& builder, const SumFields& sums, const Values& narrow) {
  if (sums.empty()) return narrow;
  Values wide;
  auto next = narrow.begin();
  for (const SumField field : sums) {
    const Value value = field == SumField::Excess ? builder.module().zero({Scalar::F64}) : *next++;
    wide.push_back(field == SumField::Single ? builder.emit(Compute{Op::Widen, Scalar::F64, {value}})[0] : value);
  }
  return wide;
}

std::vector<Scalar> narrowTypesOf(const Module& module, const Combine& combine) {
  std::vector<Scalar> types;
  for (const auto [i, value] : llvm::enumerate(combine.initial)) {
    const auto is = [&](SumField field) { return !combine.sums.empty() && combine.sums[i] == field; };
    if (!is(SumField::Excess)) types.push_back(is(SumField::Single) ? Scalar::F32 : module.scalarOf(value));
  }
  return types;
}

}  // namespace pipec::ir
