#include "compiler/codegen/sort/CpuRuns.h"

#include "compiler/codegen/sort/CpuSorts.h"
#include "compiler/codegen/sort/PieceSorter.h"

namespace pipec::codegen {
namespace {

/// The items, in the order of their top digits.
struct Prefixed {
  const SortScope& scope;
  Passes passes;
  Route route;

  /// Of the run that holds `last`, but no further than `limit`.
  Value endOfRun(Value last, Value limit) const {
    Emitter& k = scope.k;
    const auto prefixAt = [&](Value position) { return passes.prefixOf(scope.order.key(route.from.get(position))); };
    const Value prefix = prefixAt(last);
    const Var low(last + 1), high(limit);
    k.when(low.get() < high.get(), [&] {
      k.repeat([&] {
        const Value middle = (low.get() + high.get()) >> 1;
        const Value isInside = prefixAt(middle) == prefix;
        low.set(select(isInside, middle + 1, low.get()));
        high.set(select(isInside, high.get(), middle));
        return low.get() < high.get();
      });
    });
    return low.get();
  }
};

/// Apart from the sorts, which change what another block's search would read.
void emitCuts(const Prefixed& items, Pointer ends) {
  const Stretch own(items.scope);
  items.scope.k.store(ends + items.scope.k.block(), items.endOfRun(own.end - 1, items.scope.length));
}

void emitSorts(const Prefixed& items, Pointer ends, const FieldArrays& spare) {
  Emitter& k = items.scope.k;
  const Var start(select(k.block() > 0, k.load(ends + max(k.block() - 1, 0)), 0));
  const Value end = k.load(ends + k.block());
  k.when(start.get() < end, [&] {
    k.repeat([&] {
      k.heedInterrupt();
      const Value first = start.get();
      start.set(items.endOfRun(min(first + Tuning::kLeastSortedPiece, end) - 1, end));
      const InputItems from = items.route.from.after(first);
      const Reader read = [&](Value index) { return from.get(index, Access::Plain); };
      PieceSorter(items.scope.order, start.get() - first, read, items.route.to + first, spare + first).sort();
      return start.get() < end;
    });
  });
}

}  // namespace

Value topDigitsForCpu(const SortJob& job, const SortScope& scope, const InputItems& input) {
  Emitter& k = scope.k;
  const Value longest = min(max(scope.length / Tuning::kLeastSortedPieces, job.settings.tuning.itemsInOnePiece),
                            Tuning::kSortedPieceBytes / job.itemBytes());
  // With so many, some dozens of pairs share a run of the longest length.
  const Value size = min((scope.length / longest) + Tuning::kLeastSortSample, Tuning::kMostSortSample);
  const Pointer sample = k.localArray(Scalar::U64, Tuning::kMostSortSample);
  const Pointer ties = k.localArray(Scalar::I64, kMostDigits);
  for (int64_t digit = 0; digit < kMostDigits; ++digit) k.store(ties + digit, k.i64(0));
  k.loop(k.i64(0), size, 1, [&](Value i) {
    const Value key = toWord(scope.order.key(input.get(scatteredPosition(i, scope.length))));
    k.store(sample + i, key);
    k.loop(k.i64(0), i, 1, [&](Value j) {
      // A run of equal keys is only copied, however long.
      const Value difference = key ^ k.load(sample + j);
      const Pointer count = ties + highestDigitOf(difference);
      k.store(count, k.load(count) + (difference != 0).to(Scalar::I64));
    });
  });
  Values counts;
  for (int64_t digit = 0; digit < kMostDigits; ++digit) counts.push_back(k.load(ties + digit));
  return topDigitsFor(counts, ((size * (size - 1)) >> 1) * longest / scope.length);
}

void planCpuRuns(const SortJob& job, const Buffers& spare, rt::Buffer digits, rt::Operand blocks) {
  const rt::Buffer cuts = job.allocateWords(blocks, false);
  for (const bool sorts : {false, true}) {
    SortCall call(job, sorts ? "sort_runs" : "cut_runs");
    const RadixArguments arrays(call, job, spare);
    const plan::Argument words = call.addressOf(digits);
    const plan::Argument ends = call.addressOf(cuts);
    call.generateForCpu([&](const SortScope& scope) {
      const Passes passes(scope.words(words), /*canFinish=*/true);
      const Prefixed items{scope, passes, Route(scope, arrays, passes.all, scope.k.u32(kFinish))};
      const Pointer own = scope.words(ends).as(Scalar::I64);
      scope.k.when(items.route.runs & (scope.length > 0),
                   [&] { sorts ? emitSorts(items, own, scope.table(arrays.spare)) : emitCuts(items, own); });
    });
    call.launch(blocks);
  }
}

}  // namespace pipec::codegen
