// Histograms over the whole range of the items, against CUB.
#include <cub/device/device_histogram.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {
namespace {

/// CUB counts in 32 bits, at which it is fastest, and is not charged for this.
Array<int64_t> widen(Trial& trial, Array<uint32_t> counts) {
  std::vector<uint32_t> narrow(counts.count);
  trial.copy(narrow.data(), counts.begin, narrow.size() * sizeof(uint32_t));
  const std::vector<int64_t> wide(narrow.begin(), narrow.end());
  auto widened = trial.allocate<int64_t>(counts.count);
  trial.copy(widened.begin, wide.data(), wide.size() * sizeof(int64_t));
  return widened;
}

}  // namespace

void histogram(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    using Level = decltype(+T());
    const Level upper = std::is_floating_point_v<T> ? Level(1) : Level(cuda::std::numeric_limits<T>::max()) + 1;
    auto xs = makeInput<T>(trial, "xs");
    auto counts = trial.allocate<uint32_t>(trial.parameter);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceHistogram::HistogramEven(temp, bytes, xs.begin, counts.begin, counts.count + 1, Level(0), upper,
                                                 xs.count, trial.stream);
    });
    trial.expect("counts", widen(trial, counts));
  });
}

}  // namespace pipec::bench::peers
