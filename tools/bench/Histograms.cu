// Histograms, against CUB.
#include <thrust/copy.h>

#include <cub/device/device_histogram.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

struct UniformBytes {
  __host__ __device__ uint8_t operator()(int i, uint64_t seed) const { return randomBits(i, seed); }
};

/// CUB counts in 32 bits, at which it is fastest. Widening them for the comparison is not timed.
template <typename Item, typename Level>
void histogram(Trial& trial, Array<Item> xs, int bins, Level upper) {
  auto counts = trial.allocate<uint32_t>(bins);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(temp, bytes, xs.begin, counts.begin, bins + 1, Level{0}, upper, xs.count,
                                               trial.stream());
  });
  auto widened = trial.allocate<int64_t>(bins);
  thrust::copy(thrustPolicy(trial), counts.begin, counts.end(), widened.begin);
  trial.expect("counts", widened);
}

void ofBytes(Trial& trial) { histogram(trial, makeInput(trial, "xs", UniformBytes()), 256, 256); }

void ofFloats(Trial& trial) { histogram(trial, makeInput(trial, "xs", UniformFloats()), 256, 1.0F); }

void withManyBins(Trial& trial) { histogram(trial, makeInput(trial, "xs", UniformFloats()), 65'536, 1.0F); }

}  // namespace

std::vector<Job> histogramJobs() {
  return {
      {"histogram_u8", "DeviceHistogram", ofBytes},
      {"histogram_f32", "DeviceHistogram", ofFloats},
      {"histogram_65536", "DeviceHistogram", withManyBins},
  };
}

}  // namespace pipec::bench
