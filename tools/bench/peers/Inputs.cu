#include <random>

#include "tools/bench/peers/Inputs.cuh"

namespace pipec::bench {
namespace {

constexpr int kThreads = 256;

int blocksFor(int count) { return (count + kThreads - 1) / kThreads; }

uint64_t freshSeed() {
  std::random_device entropy;
  return uint64_t{entropy()} << 32 | entropy();
}

/// SplitMix64's output at a position.
__device__ uint64_t randomBits(uint64_t position, uint64_t seed) {
  uint64_t bits = seed + position * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The item that lies `place` / 2^64 of the way through the type's range, which for floats is from 0 up to 1.
template <typename T>
__device__ T itemAt(uint64_t place) {
  if constexpr (kIsRecord<T>) {
    return {itemAt<uint32_t>(place), static_cast<uint32_t>(place), static_cast<uint32_t>(randomBits(place, 0))};
  } else if constexpr (std::is_floating_point_v<T>) {
    constexpr int kDigits = cuda::std::numeric_limits<T>::digits;
    return T(place >> (64 - kDigits)) / T(uint64_t{1} << kDigits);
  } else {
    return place >> (64 - 8 * sizeof(T));
  }
}

template <typename T>
__device__ T draw(Distribution distribution, int i, int count, uint64_t seed) {
  const uint64_t bits = randomBits(distribution == Distribution::RunsOf16 ? i / 16 : i, seed);
  if constexpr (std::is_integral_v<T>) {
    if (distribution == Distribution::BelowThousand) return bits % 1'000;
    if (distribution == Distribution::BelowMillion) return bits % 1'000'000;
  }
  if (distribution == Distribution::Rising) {
    const uint64_t step = UINT64_MAX / count;
    return itemAt<T>(i * step + bits % step);
  }
  if (distribution == Distribution::Vertices) return itemAt<T>(bits / 2 + i % kVertexItems * (UINT64_MAX / 8));
  return itemAt<T>(bits);
}

template <typename T>
__global__ void fill(T* items, int count, Distribution distribution, uint64_t seed) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) items[i] = draw<T>(distribution, i, count, seed);
}

/// Close to the sum of 1 / i up to `terms`.
__device__ double harmonicSum(int terms) { return log(1 + 1.781 * terms); }

__global__ void fillOffsets(int* offsets, int rows, int width, int items, RowLengths lengths, uint64_t seed) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row > rows) return;
  if (row == 0 || row == rows) {
    offsets[row] = row == 0 ? 0 : items;
  } else if (lengths == RowLengths::Harmonic) {
    offsets[row] = items * (harmonicSum(row) / harmonicSum(rows));
  } else {
    const int jitter = lengths == RowLengths::Jittered ? randomBits(row, seed) % (width + 1) : 0;
    offsets[row] = min(row * width + jitter, items);
  }
}

template <typename... Types>
void fillAs(cudaStream_t stream, Item item, void* items, int count, Distribution distribution) {
  auto launch = [&](auto* typed) {
    fill<<<blocksFor(count), kThreads, 0, stream>>>(typed, count, distribution, freshSeed());
  };
  ((item == kItem<Types> ? launch(static_cast<Types*>(items)) : void()), ...);
}

}  // namespace

void fillRandomly(const Trial& trial, Item item, void* items, int count, Distribution distribution) {
  fillAs<uint8_t, uint16_t, uint32_t, uint64_t, float, double, Record>(trial.stream, item, items, count, distribution);
}

Array<int> makeOffsets(Trial& trial, RowLengths lengths) {
  const int rows = (trial.items + trial.parameter - 1) / trial.parameter;
  const Array<int> offsets = trial.allocateInput<int>("offsets", rows + 1);
  fillOffsets<<<blocksFor(offsets.count), kThreads, 0, trial.stream>>>(offsets.begin, rows, trial.parameter,
                                                                       trial.items, lengths, freshSeed());
  return offsets;
}

}  // namespace pipec::bench
