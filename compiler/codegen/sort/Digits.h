// What the radix sorts share: a key's digits, and where items go when some digits need no pass.
#pragma once

#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

/// A digit is a byte of the key, and digit 0 the least significant.
constexpr int kDigitBits = 8;
constexpr int64_t kBins = 1 << kDigitBits;

inline int64_t digitsOf(const SortJob& job) { return bytesOf(job.keyType()); }

/// The value of a key's digit. Both that and `digit` are `u32`s.
Value binOf(Value key, Value digit);

/// The three arrays that a pass may use.
struct RadixArguments {
  /// Only keys of several digits need a spare array.
  static Buffers allocateSpare(const SortJob& job) { return digitsOf(job) > 1 ? job.allocate() : job.result; }

  RadixArguments(SortCall& call, const SortJob& job, const Buffers& spare)
      : input(call.pass(job.input)), result(call.pass(job.result)), spare(call.pass(spare)) {}

  ArrayArguments input, result, spare;
};

/// Each pass works this out for itself, so the host never waits to learn which digits vary. The first pass that runs
/// reads the input, and the rest alternate so that the last fills the result.
struct Route {
  /// `varying` has bit n set if some keys differ in digit n. It and `digit` are `u32`s.
  Route(const SortScope& scope, const RadixArguments& arrays, Value varying, Value digit);

  Value runs;
  InputItems from;
  FieldArrays to;
};

}  // namespace pipec::codegen
