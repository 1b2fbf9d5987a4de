// The most memory that a run's temporaries take at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/machine/Device.h"

namespace pipec::rt {

/// Which allocations are outputs, and so do not count, is known only at the end. Outputs are still live then, so it is
/// enough to keep the peak between each live allocation and the next: a long loop needs no long log.
class PeakMeter {
 public:
  /// With room for this many live allocations, adding one cannot fail.
  explicit PeakMeter(size_t allocations) { periods_.reserve(allocations + 1); }

  void restart() {
    periods_.assign(1, Period{});
    live_ = 0;
  }

  void add(Address block, size_t bytes) {
    live_ += bytes;
    periods_.push_back({block, bytes, live_});
  }

  void remove(Address block) {
    auto period = std::ranges::find(periods_, block, &Period::block);
    live_ -= period->bytes;
    period[-1].peak = std::max(period[-1].peak, period->peak);
    periods_.erase(period);
  }

  size_t peakWithout(std::span<const Address> outputs) const {
    size_t peak = 0;
    size_t outputBytes = 0;
    for (const Period& period : periods_) {
      if (std::ranges::find(outputs, period.block) != outputs.end()) outputBytes += period.bytes;
      peak = std::max(peak, period.peak - outputBytes);
    }
    return peak;
  }

 private:
  /// From one live allocation to the next. The first runs from the start.
  struct Period {
    Address block = 0;
    size_t bytes = 0;
    size_t peak = 0;
  };

  std::vector<Period> periods_{Period{}};
  size_t live_ = 0;
};

}  // namespace pipec::rt
