// What the radix sorts share: a key's digits, and where items go when some digits need no pass.
#pragma once

#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

/// A digit is a byte of the key, and digit 0 the least significant.
constexpr int kDigitBits = 8;
constexpr int64_t kBins = 1 << kDigitBits;
constexpr int64_t kMostDigits = 8;
/// In a mask with a bit for each pass: those of the digits, and the number of the one that may follow them.
constexpr uint32_t kAllDigits = (1U << kMostDigits) - 1, kFinish = kMostDigits;

inline int64_t digitsOf(const SortJob& job) { return bytesOf(job.keyType()); }

/// The value of a key's digit. Both that and `digit` are `u32`s.
Value binOf(Value key, Value digit);
/// The same for the digit that starts at any bit.
Value binAt(Value key, Value bit);
/// Of a `u64`, as `u32`s: how many bits it needs, and the highest of its digits that is not zero, or else 0.
Value bitWidth(Value word);
Value highestDigitOf(Value word);

/// Item `number` of a sample from so many positions. Both are `i64`s.
Value scatteredPosition(Value number, Value length);
/// The mask of the fewest top digits on which at most so many pairs of keys agree, given how many pairs have each digit
/// for the highest in which they differ.
Value topDigitsFor(const Values& pairsByDigit, Value mostTies);

/// The passes of a sort: one for each of the top digits that vary, and a *finish*, which orders the runs that share
/// those.
struct Passes {
  /// From two words, the masks of the digits that vary and of the top digits. Without a finish, all count as top
  /// digits.
  Passes(Pointer words, bool canFinish);

  /// What the keys of a run share.
  Value prefixOf(Value key) const { return key & prefixBits.to(key.type); }

  Value varying, all;  ///< As `Route` takes them.
  Value prefixBits;
};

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
  /// `passes` has a bit for each that runs, and `digit` is this one's number. Both are `u32`s.
  Route(const SortScope& scope, const RadixArguments& arrays, Value passes, Value digit);

  Value runs;
  InputItems from;
  FieldArrays to;
};

}  // namespace pipec::codegen
