// A bottom-up merge sort with one kernel, launched for each doubling of the runs. Blocks split the output evenly by
// merge path, so the last rounds are as parallel as the first.
#include "compiler/codegen/sort/CpuSorts.h"
#include "compiler/codegen/sort/MergeInputs.h"

namespace pipec::codegen {
namespace {

/// `width` is a power of two.
void emitRound(const SortScope& scope, const InputItems& from, const FieldArrays& to, Value width) {
  Emitter& k = scope.k;
  const Stretch own(scope);
  const Reader read = [&](Value position) { return from.get(min(position, scope.length - 1)); };
  k.when(own.first < own.end, [&] {
    k.loop(own.first & (width * -2), own.end, width * 2, [&](Value first) {
      const Runs runs = Runs::at(first, width, scope.length);
      mergeStretch(scope.order, read, to, runs, max(first, own.first), min(runs.end, own.end));
    });
  });
}

rt::Register blocksFor(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const ir::Effects effects = ir::effectsOf(job.sort.order.body);
  return cpuBlocks(job, effects.loops || effects.passes ? tuning.loopingChunk : tuning.chunk, Tuning::kMostMergeBlocks);
}

}  // namespace

void planCpuMerge(const SortJob& job) {
  SortCall call(job, "merge");
  const MergeInputs inputs(call, job);
  const ArrayArguments to = call.pass(job.result);
  call.generateForCpu([&](const SortScope& scope) {
    const Stretch own(scope);
    const Runs runs = inputs.runs(scope);
    const RunSources from = inputs.sources(scope);
    const Reader read = [&](Value position) { return from.get(runs, min(position, runs.end - 1)); };
    scope.k.when(own.first < own.end,
                 [&] { mergeStretch(scope.order, read, scope.table(to), runs, own.first, own.end); });
    const Var hasDisorder(scope.k.boolean(false));
    const auto check = [&](const InputItems& items, Value first, Value end) {
      scope.k.loop(max(own.first, first + 1), min(own.end, end), 1, [&](Value i) {
        hasDisorder.set(hasDisorder.get() | scope.order.less(scope.k.boolean(true), items.get(i), items.get(i - 1)));
      });
    };
    check(from.left, runs.first, runs.middle);
    check(from.right, runs.middle, runs.end);
    inputs.reportDisorder(scope, hasDisorder.get());
  });
  call.launch(blocksFor(job));
}

void planCpuMergeSort(const SortJob& job) {
  const rt::Register blocks = blocksFor(job);
  const Buffers source = job.alias(job.input);
  const Buffers spare = job.allocate();
  job.loop(1, job.bound, rt::Arithmetic::Mul, 2, [&](rt::Register width) {
    SortCall call(job, "merge");
    const ArrayArguments from = call.pass(source);
    const ArrayArguments to = call.pass(job.result);
    const plan::Argument runWidth = call.pass(width);
    call.generateForCpu(
        [&](const SortScope& scope) { emitRound(scope, scope.source(from), scope.table(to), scope[runWidth]); });
    call.launch(blocks);
    job.assign(source, job.result);
    job.assign(job.result, spare);
    job.assign(spare, source);
  });
  job.assign(job.result, source);
}

}  // namespace pipec::codegen
