// Work on rows, against CUB's segmented reduction or a block for each row.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {
namespace {

constexpr int kWidth = 1024;
constexpr int kShareItems = 4;
constexpr int kThreads = kWidth / kShareItems;

void sumRows(Trial& trial, RowLengths lengths) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto offsets = makeOffsets(trial, lengths);
    auto xs = makeInput<T>(trial, "xs");
    auto sums = trial.allocate<Wide<T>>(offsets.count - 1);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceSegmentedReduce::Reduce(temp, bytes, xs.begin, sums.begin, sums.count, offsets.begin,
                                                offsets.begin + 1, Combine<Wide<T>>(), Wide<T>(), trial.stream);
    });
    // A thread of CUB's adds 2^18 items of the longest rows one by one, which rounds far more than a tree does.
    trial.expect("sums", sums, 10 * kSumTolerance<T>);
    trial.identicalRuns = 3;
  });
}

/// A thread's neighbouring items of a row, which move as vectors where they are whole and aligned.
template <typename T>
struct alignas(sizeof(T) < 4 ? kShareItems * sizeof(T) : 16) Share {
  T items[kShareItems];

  __device__ static int start() { return blockIdx.x * kWidth + threadIdx.x * kShareItems; }

  __device__ static bool isVector(Array<T> array) {
    return start() + kShareItems <= array.count && reinterpret_cast<uintptr_t>(array.begin) % alignof(Share) == 0;
  }

  __device__ static Share load(Array<T> from, T pastTheEnd) {
    if (isVector(from)) return *reinterpret_cast<const Share*>(from.begin + start());
    Share share;
    for (int i = 0; i < kShareItems; ++i)
      share.items[i] = start() + i < from.count ? from.begin[start() + i] : pastTheEnd;
    return share;
  }

  __device__ void store(Array<T> to) const {
    if (isVector(to)) {
      *reinterpret_cast<Share*>(to.begin + start()) = *this;
      return;
    }
    for (int i = 0; i < kShareItems; ++i) {
      if (start() + i < to.count) to.begin[start() + i] = items[i];
    }
  }
};

template <typename T>
__global__ void softmaxOfRow(Array<T> xs, Array<T> ys) {
  using Reduce = cub::BlockReduce<T, kThreads>;
  __shared__ typename Reduce::TempStorage forTop, forSum;
  __shared__ T top, sum;
  Share<T> share = Share<T>::load(xs, -INFINITY);
  const T most = Reduce(forTop).Reduce(share.items, cuda::maximum<>());
  if (threadIdx.x == 0) top = most;
  __syncthreads();
  for (T& x : share.items) x = exp(x - top);
  const T total = Reduce(forSum).Sum(share.items);
  if (threadIdx.x == 0) sum = total;
  __syncthreads();
  for (T& x : share.items) x /= sum;
  share.store(ys);
}

template <typename T>
__global__ void cumsumOfRow(Array<T> xs, Array<Wide<T>> ys) {
  using Scan = cub::BlockScan<Wide<T>, kThreads>;
  __shared__ typename Scan::TempStorage storage;
  const Share<T> share = Share<T>::load(xs, T());
  Share<Wide<T>> sums;
  for (int i = 0; i < kShareItems; ++i) sums.items[i] = share.items[i];
  Scan(storage).InclusiveScan(sums.items, sums.items, Combine<Wide<T>>());
  sums.store(ys);
}

template <typename T, typename Result>
void mapChunks(Trial& trial, void (*kernel)(Array<T>, Array<Result>)) {
  auto xs = makeInput<T>(trial, "xs");
  auto ys = trial.allocate<Result>(xs.count);
  trial.timePeer([&] { kernel<<<(xs.count + kWidth - 1) / kWidth, kThreads, 0, trial.stream>>>(xs, ys); });
  trial.expect("ys", ys, kSumTolerance<T>);
}

}  // namespace

void sumEvenRows(Trial& trial) { sumRows(trial, RowLengths::Even); }

void sumJitteredRows(Trial& trial) { sumRows(trial, RowLengths::Jittered); }

void sumHarmonicRows(Trial& trial) { sumRows(trial, RowLengths::Harmonic); }

void softmaxOfRows(Trial& trial) {
  withItem<float, double>(trial, [&]<typename T>(T) { mapChunks(trial, softmaxOfRow<T>); });
}

void cumsumOfRows(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) { mapChunks(trial, cumsumOfRow<T>); });
}

}  // namespace pipec::bench::peers
