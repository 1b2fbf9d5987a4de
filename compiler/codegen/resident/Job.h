// One launch inside a resident kernel.
#pragma once

#include "compiler/codegen/Emitter.h"
#include "runtime/plan/Residence.h"

namespace pipec::codegen {

/// Words that say what the blocks are to do next.
struct Job {
  enum Word : uint8_t { kKernel, kBlocks, kThreads, kArguments };
  /// Beside the plan's kernels. After the frame, `kZero` takes an address and a number of words, and `kCopy` where to,
  /// from where, and how many bytes.
  static constexpr int64_t kEnd = -1, kZero = -2, kCopy = -3;
  static constexpr int64_t kMostOwnArguments = 3;

  Value operator[](int64_t word) const { return words.k->load(words + word); }
  void set(int64_t word, Operand value) const { words.k->store(words + word, value.alone(*words.k)); }

  Pointer words;
};

inline Value argumentOf(Emitter& k, rt::ResidentArgument argument) {
  return k.parameter(1 + static_cast<uint32_t>(argument));
}

inline Value isAlone(Emitter& k) { return argumentOf(k, rt::ResidentArgument::IsAlone) != 0; }

}  // namespace pipec::codegen
