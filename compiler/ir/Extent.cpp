#include "compiler/ir/Extent.h"

#include "compiler/ir/Tuning.h"

namespace pipec::ir {

Values passOver(Builder& builder, Value length, Extent extent, const std::function<Values(Value position)>& fill) {
  Builder& b = builder;
  const auto ifWanted = [&](Value count) { return extent.condition ? lengthIf(b, extent.condition, count) : count; };
  if (!extent.isSample) return b.pass(ifWanted(length), fill);

  const Value most = b.integer(tuning::kSampleItems);
  // An odd step seldom falls in with a period of the data.
  const Value step = b.compute(Op::Or, {b.compute(Op::FloorDiv, {length, most}), b.integer(1)});
  const Value last = b.compute(Op::Sub, {length, b.integer(1)});
  return b.pass(ifWanted(b.compute(Op::Min, {length, most})),
                [&](Value number) { return fill(b.compute(Op::Min, {b.compute(Op::Mul, {number, step}), last})); });
}

Value lengthIf(Builder& builder, Value condition, Value length) {
  return builder.compute(
      Op::Mul, {builder.compute(Op::Max, {length, builder.integer(0)}), builder.cast(Scalar::I64, condition)});
}

}  // namespace pipec::ir
