// A least-significant-digit radix sort, after Zagha and Blelloch, "Radix Sort for Vector Multiprocessors" (1991): for
// each digit, blocks count their stretches and then scatter them. We first survey the keys, to skip shared digits,
// and leave the low digits to a finish inside the cache.
#include <algorithm>
#include <utility>

#include "compiler/codegen/cpu/Vectors.h"
#include "compiler/codegen/sort/CpuRuns.h"
#include "compiler/codegen/sort/CpuSorts.h"

namespace pipec::codegen {
namespace {

/// One digit's pass, as a block sees it.
struct Pass {
  const SortScope& scope;
  Route route;
  Value digit;
  Pointer counts;  ///< By block, then bin.
  int64_t batchItems;

  void forEachItem(const std::function<void(const Values& item, Value bin)>& visit) const {
    const Stretch own(scope);
    scope.k.loop(own.first, own.end, 1, [&](Value position) {
      const Values item = route.from.get(position);
      visit(item, binOf(scope.order.key(item), digit));
    });
  }
};

void emitSurvey(const SortScope& scope, const InputItems& input, Pointer varying) {
  Emitter& k = scope.k;
  const Stretch own(scope);
  k.when(own.first < own.end, [&] {
    const Value model = scope.order.key(input.get(k.i64(0)));
    const Var differences(k.constant(model.type, 0));
    k.loop(own.first, own.end, 1, [&](Value position) {
      differences.set(differences.get() | (scope.order.key(input.get(position)) ^ model));
    });
    Value digits = k.u32(0);
    for (uint32_t digit = 0; std::cmp_less(digit, bytesOf(model.type)); ++digit)
      digits = digits | ((binOf(differences.get(), k.u32(digit)) != 0).to(Scalar::U32) << digit);
    k.atomic(ir::Op::Or, varying, toWord(digits));
  });
}

void emitCount(const Pass& pass) {
  Emitter& k = pass.scope.k;
  const Pointer own = pass.counts + (k.block() * kBins);
  k.loop(k.i64(0), kBins, 1, [&](Value bin) { k.store(own + bin, k.i64(0)); });
  pass.forEachItem([&](const Values&, Value bin) { k.store(own + bin, k.load(own + bin) + 1); });
}

/// By bin, where the block's first item goes: after all lower bins, and the same bin of earlier blocks.
Pointer findStarts(Emitter& k, Pointer counts) {
  const Pointer starts = k.localArray(Scalar::I64, kBins);
  const Pointer totals = k.localArray(Scalar::I64, kBins);
  const auto forEachBin = [&](const std::function<void(Value)>& visit) { k.loop(k.i64(0), kBins, 1, visit); };
  forEachBin([&](Value bin) { k.store(totals + bin, k.i64(0)); });
  k.loop(k.i64(0), k.blocks(), 1, [&](Value block) {
    k.when(block == k.block(), [&] { forEachBin([&](Value bin) { k.store(starts + bin, k.load(totals + bin)); }); });
    const Pointer own = counts + (block * kBins);
    forEachBin([&](Value bin) {
      const Value count = k.load(own + bin);
      k.store(totals + bin, k.load(totals + bin) + count);
    });
  });
  const Var below(k.i64(0));
  forEachBin([&](Value bin) {
    const Value before = below.get();
    k.store(starts + bin, k.load(starts + bin) + before);
    below.set(before + k.load(totals + bin));
  });
  return starts;
}

/// Items gather in a batch for each bin. Written singly, they would evict each other wherever the bins are a power of
/// two apart, as those of consecutive keys are.
void emitScatter(const Pass& pass) {
  Emitter& k = pass.scope.k;
  const Pointer next = findStarts(k, pass.counts);
  const FieldArrays batches = k.localTable(pass.scope.order.blank(), kBins * pass.batchItems);
  const Pointer fills = k.localArray(Scalar::I64, kBins);
  const auto flush = [&](Value bin, Value count) {
    const Value start = k.load(next + bin);
    const FieldArrays batch = batches + (bin * pass.batchItems);
    k.loop(k.i64(0), count, 1, [&](Value i) { pass.route.to.set(start + i, batch.get(i)); }, Iterations::Independent);
    k.store(next + bin, start + count);
    // The processor's own prefetching follows far fewer streams than there are bins.
    for (const Pointer field : pass.route.to.fields) prefetch(field + (start + count), pass.batchItems);
    k.store(fills + bin, k.i64(0));
  };
  k.loop(k.i64(0), kBins, 1, [&](Value bin) { k.store(fills + bin, k.i64(0)); });
  pass.forEachItem([&](const Values& item, Value bin) {
    const Value fill = k.load(fills + bin);
    (batches + (bin * pass.batchItems)).set(fill, item);
    k.store(fills + bin, fill + 1);
    k.rarely(fill + 1 == pass.batchItems, [&] { flush(bin, k.i64(pass.batchItems)); });
  });
  k.loop(k.i64(0), kBins, 1, [&](Value bin) { flush(bin, k.load(fills + bin)); });
}

class CpuRadixSort {
 public:
  explicit CpuRadixSort(const SortJob& job)
      : job_(job),
        blocks_(cpuBlocks(job, job.settings.tuning.chunk, Tuning::kMostRadixBlocks)),
        spare_(RadixArguments::allocateSpare(job)),
        varying_(job.allocateWords(2, true)),
        counts_(job.allocateWords(job.out.compute(rt::Arithmetic::Mul, {blocks_, kBins}), false)) {}

  void plan() const {
    if (!canFinish()) return moveByDigits();
    job_.bySize(job_.settings.tuning.itemsInOnePiece, [] {}, [&] { moveByDigits(); });
    planCpuRuns(job_, spare_, varying_, blocks_);
  }

 private:
  bool canFinish() const { return digitsOf(job_) > 1; }

  void moveByDigits() const {
    survey();
    job_.loop(0, digitsOf(job_), rt::Arithmetic::Add, 1, [&](rt::Register digit) {
      sweep("count_digit", digit, emitCount);
      sweep("scatter_digit", digit, emitScatter);
    });
  }

  void survey() const {
    SortCall call(job_, "survey_keys");
    const ArrayArguments input = call.pass(job_.input);
    const plan::Argument varying = call.addressOf(varying_);
    call.generateForCpu([&](const SortScope& scope) {
      emitSurvey(scope, scope.source(input), scope.words(varying));
      if (!canFinish()) return;
      scope.k.when((scope.k.block() == 0) & (scope.length > 0), [&] {
        scope.k.store(scope.words(varying) + 1, toWord(topDigitsForCpu(job_, scope, scope.source(input))));
      });
    });
    call.launch(blocks_);
  }

  void sweep(const std::string& role, rt::Register digitNumber, void (*emit)(const Pass&)) const {
    const int64_t batchItems = std::max<int64_t>(Tuning::kBinBatchBytes / job_.itemBytes(), 1);
    SortCall call(job_, role);
    const RadixArguments arrays(call, job_, spare_);
    const plan::Argument varying = call.addressOf(varying_);
    const plan::Argument counts = call.addressOf(counts_);
    const plan::Argument number = call.pass(digitNumber);
    call.generateForCpu([&](const SortScope& scope) {
      const Value digit = scope[number].to(Scalar::U32);
      const Route route(scope, arrays, Passes(scope.words(varying), canFinish()).all, digit);
      scope.k.when(route.runs, [&] { emit({scope, route, digit, scope.words(counts).as(Scalar::I64), batchItems}); });
    });
    call.launch(blocks_);
  }

  const SortJob& job_;
  rt::Register blocks_;
  Buffers spare_;
  rt::Buffer varying_, counts_;
};

}  // namespace

void planCpuRadixSort(const SortJob& job) { CpuRadixSort(job).plan(); }

}  // namespace pipec::codegen
