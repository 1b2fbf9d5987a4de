#pragma once

#include <thrust/execution_policy.h>

#include "tools/bench/peers/Trial.h"

namespace pipec::bench {

struct TrialAllocator {
  using value_type = char;

  char* allocate(size_t bytes) { return static_cast<char*>(trial->borrow(bytes)); }
  void deallocate(char* block, size_t bytes) { trial->giveBack(block, bytes); }

  Trial* trial;
};

/// A call waits for the GPU only if it returns something.
inline auto thrustPolicy(Trial& trial) { return thrust::cuda::par_nosync(TrialAllocator{&trial}).on(trial.stream); }

}  // namespace pipec::bench
