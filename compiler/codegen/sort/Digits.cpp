#include "compiler/codegen/sort/Digits.h"

namespace pipec::codegen {

Value binOf(Value key, Value digit) {
  const Value wide = key.type == Scalar::U64 ? key : key.to(Scalar::U32);
  return (wide >> (digit * kDigitBits).to(wide.type)).to(Scalar::U32) & (kBins - 1);
}

Route::Route(const SortScope& scope, const RadixArguments& arrays, Value varying, Value digit) {
  // Keys that are all equal must still be copied.
  const Value passes = max(varying, 1);
  const Value remaining = passes >> digit;
  runs = (remaining & 1) != 0;

  const Value isFirst = (remaining << digit) == passes;
  const Value fillsResult = (popcount(remaining) & 1) != 0;
  const FieldArrays result = scope.table(arrays.result);
  const FieldArrays spare = scope.table(arrays.spare);
  from = select(isFirst, scope.source(arrays.input), InputItems::dense(select(fillsResult, spare, result)));
  to = select(fillsResult, result, spare);
}

}  // namespace pipec::codegen
