// Work on rows, against CUB's segmented calls or a block for each row.
#include <thrust/tabulate.h>

#include <algorithm>
#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <stdexcept>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

constexpr int kWidth = 1024;
constexpr int kThreads = kWidth / 4;
/// A thread of CUB's adds 2^18 items of the longest rows one by one, which rounds far more than a tree does.
constexpr double kRowSumTolerance = 1e-3;

struct EvenOffsets {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

/// Row i, from 1, has a length proportional to 1 / i.
struct HarmonicOffsets {
  int rows;
  int items;
  __host__ __device__ int operator()(int row) const { return row == rows ? items : items * (sum(row) / sum(rows)); }
  __host__ __device__ static double sum(int terms) { return log(1 + 1.781 * terms); }
};

/// Lengths from 0 to twice the mean, so that row ends fall anywhere.
struct JitteredOffsets {
  int width;
  int rows;
  __host__ __device__ int operator()(int row) const {
    return row * width + (row == 0 || row == rows ? 0 : randomBits(row, 1) % (width + 1));
  }
};

template <typename Offsets>
Array<int> makeOffsets(Trial& trial, int rows, Offsets offsetOf) {
  auto offsets = trial.allocate<int>(rows + 1);
  thrust::tabulate(thrustPolicy(trial), offsets.begin, offsets.end(), offsetOf);
  trial.inputs["offsets"] = offsets.column();
  return offsets;
}

Array<int> makeEvenOffsets(Trial& trial, int width) {
  width = std::min(width, trial.items);
  return makeOffsets(trial, trial.items / width, EvenOffsets{width});
}

void sumRows(Trial& trial, Array<int> offsets) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto sums = trial.allocate<float>(offsets.count - 1);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(temp, bytes, xs.begin, sums.begin, sums.count, offsets.begin,
                                           offsets.begin + 1, trial.stream());
  });
  trial.expect("sums", sums, kRowSumTolerance);
  trial.identicalRuns = 3;
}

template <int width>
void sumEvenRows(Trial& trial) {
  sumRows(trial, makeEvenOffsets(trial, width));
}

void sumHarmonicRows(Trial& trial) {
  const int rows = std::max(trial.items / 64, 1);
  sumRows(trial, makeOffsets(trial, rows, HarmonicOffsets{rows, trial.items}));
}

template <int width>
void sumJitteredRows(Trial& trial) {
  const int rows = std::max(trial.items / width, 1);
  sumRows(trial, makeOffsets(trial, rows, JitteredOffsets{trial.items / rows, rows}));
}

template <int width>
void sortRows(Trial& trial) {
  auto offsets = makeEvenOffsets(trial, width);
  auto xs = makeInput(trial, "xs", UniformWords());
  auto sorted = trial.allocate<uint32_t>(xs.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeys(temp, bytes, xs.begin, sorted.begin, xs.count, offsets.count - 1,
                                              offsets.begin, offsets.begin + 1, trial.stream());
  });
  trial.expect("sorted", sorted);
}

__global__ void softmaxOfRow(const float4* xs, float4* out) {
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage forTop, forSum;
  __shared__ float top, sum;
  const int i = blockIdx.x * kThreads + threadIdx.x;
  float4 x = xs[i];
  const float most = Reduce(forTop).Reduce(fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, x.w)), cuda::maximum<>());
  if (threadIdx.x == 0) top = most;
  __syncthreads();
  x = {expf(x.x - top), expf(x.y - top), expf(x.z - top), expf(x.w - top)};
  const float total = Reduce(forSum).Sum(x.x + x.y + x.z + x.w);
  if (threadIdx.x == 0) sum = total;
  __syncthreads();
  out[i] = {x.x / sum, x.y / sum, x.z / sum, x.w / sum};
}

__global__ void cumsumOfRow(const float4* xs, float4* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float4 x = xs[i];
  float items[] = {x.x, x.y, x.z, x.w};
  cub::BlockScan<float, kThreads>().InclusiveSum(items, items);
  out[i] = {items[0], items[1], items[2], items[3]};
}

template <void (*kernel)(const float4*, float4*)>
void mapChunks(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto ys = trial.allocate<float>(xs.count);
  if (xs.count % kWidth != 0) throw std::invalid_argument("this job needs at least one whole row");
  trial.timePeer([&] {
    kernel<<<xs.count / kWidth, kThreads, 0, trial.stream()>>>(reinterpret_cast<float4*>(xs.begin),
                                                               reinterpret_cast<float4*>(ys.begin));
  });
  trial.expect("ys", ys, kSumTolerance);
}

}  // namespace

std::vector<Job> rowJobs() {
  return {
      {"row_sum/4", "DeviceSegmentedReduce", sumEvenRows<4>},
      {"row_sum/32", "DeviceSegmentedReduce", sumEvenRows<32>},
      {"row_sum/1024", "DeviceSegmentedReduce", sumEvenRows<1024>},
      {"row_sum/65536", "DeviceSegmentedReduce", sumEvenRows<65536>},
      {"row_sum/2^26", "DeviceSegmentedReduce", sumEvenRows<(1 << 26)>},
      {"row_sum/skewed", "DeviceSegmentedReduce", sumHarmonicRows},
      {"row_sum/about_16", "DeviceSegmentedReduce", sumJitteredRows<16>},
      {"row_sort/32", "DeviceSegmentedSort", sortRows<32>},
      {"row_sort/1024", "DeviceSegmentedSort", sortRows<1024>},
      {"row_softmax", "BlockReduce per row", mapChunks<softmaxOfRow>},
      {"row_cumsum", "BlockScan per row", mapChunks<cumsumOfRow>},
  };
}

}  // namespace pipec::bench
