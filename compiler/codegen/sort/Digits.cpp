#include "compiler/codegen/sort/Digits.h"

namespace pipec::codegen {

Value binOf(Value key, Value digit) { return binAt(key, digit * kDigitBits); }

Value binAt(Value key, Value bit) {
  const Value wide = key.type == Scalar::U64 ? key : key.to(Scalar::U32);
  return (wide >> bit.to(wide.type)).to(Scalar::U32) & (kBins - 1);
}

Value bitWidth(Value word) {
  return word.k->u32(64) - compute(ir::Op::LeadingZeros, Scalar::I64, {word}).to(Scalar::U32);
}

Value highestDigitOf(Value word) { return (bitWidth(word | 1) - 1) / kDigitBits; }

Value scatteredPosition(Value number, Value length) {
  constexpr auto kOdd = static_cast<int64_t>(0xD6E8FEB86659FD93);
  Value word = toWord(number + 1) * kOdd;
  for (int round = 0; round < 2; ++round) word = (word ^ (word >> 32)) * kOdd;
  return compute(ir::Op::MulHigh, Scalar::U64, {word, toWord(length)}).as(Scalar::I64);
}

Value topDigitsFor(const Values& pairsByDigit, Value mostTies) {
  Emitter& k = *mostTies.k;
  Value top = k.u32(kAllDigits), ties = k.i64(0);
  for (const auto [digit, pairs] : llvm::enumerate(pairsByDigit)) {
    ties = ties + pairs;
    top = select(ties <= mostTies, k.u32(kAllDigits & (kAllDigits << (digit + 1))), top);
  }
  return top;
}

Passes::Passes(Pointer words, bool canFinish) {
  Emitter& k = *words.k;
  varying = k.load(words, Access::Constant).to(Scalar::U32);
  const Value top = canFinish ? k.load(words + 1, Access::Constant).to(Scalar::U32) : k.u32(kAllDigits);
  // With no top digits nothing may have been surveyed.
  all = (varying & top) | select((top == 0) | ((varying & (top ^ -1)) != 0), k.u32(1U << kFinish), 0);
  const Value lowBits = toWord(trailingZeros(top | (1U << (kMostDigits - 1)))) * kDigitBits;
  prefixBits = select(top != 0, k.constant(Scalar::U64, ~Word{0}) << lowBits, 0);
}

Route::Route(const SortScope& scope, const RadixArguments& arrays, Value passes, Value digit) {
  // Keys that are all equal must still be copied.
  passes = max(passes, 1);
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
