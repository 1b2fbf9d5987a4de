// The CPU's sorts. Each block is a thread, and takes one stretch of positions.
#pragma once

#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

void planCpuRadixSort(const SortJob& job);
void planCpuMergeSort(const SortJob& job);
void planCpuMerge(const SortJob& job);

/// How many blocks share the job: one for each chunk of items, up to `most`.
inline rt::Register cpuBlocks(const SortJob& job, int64_t chunk, int64_t most) {
  return job.out.compute(rt::Arithmetic::Min, {job.out.groups(job.bound, chunk), most});
}

struct Stretch {
  explicit Stretch(const SortScope& scope) {
    const Value share = groupsOf(scope.length, scope.k.blocks());
    first = min(scope.k.block() * share, scope.length);
    end = min(first + share, scope.length);
  }

  Value first, end;
};

}  // namespace pipec::codegen
