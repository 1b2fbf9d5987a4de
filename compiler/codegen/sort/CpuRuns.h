// The last pass of the CPU's radix sort, in which a thread sorts whole runs of keys that share their top digits.
#pragma once

#include "compiler/codegen/sort/Digits.h"

namespace pipec::codegen {

/// The mask of as few top digits as leave runs that fit a thread's cache, judged by a sample.
Value topDigitsForCpu(const SortJob& job, const SortScope& scope, const InputItems& input);

/// `digits` has the words of `Passes`.
void planCpuRuns(const SortJob& job, const Buffers& spare, rt::Buffer digits, rt::Operand blocks);

}  // namespace pipec::codegen
