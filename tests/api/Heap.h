// The test program's own `new`, which counts, fails on request and remembers what has not been freed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pipec::test {

/// How often this thread has called `new`.
int64_t heapAllocations();

/// Counted down by each `new` of this thread; the one that reaches zero throws.
int& allocationsUntilFailure();

/// Follows the blocks that any thread allocates while it lives. There may be one at a time.
class LeakWatch {
 public:
  LeakWatch();
  LeakWatch(const LeakWatch&) = delete;
  LeakWatch& operator=(const LeakWatch&) = delete;
  ~LeakWatch();

  static size_t liveBlocks();
};

}  // namespace pipec::test
