// Times exported collectives beside CUB's, each in the same kernel: load a tile, run the collective, and store.
//
//   pipec compile collectives.pipe --device-header collectives.cuh && nvcc -O3 -arch=native collectives.cu && ./a.out
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cub/cub.cuh>

#include "collectives.cuh"

namespace {

namespace ours = pipec::collectives;

constexpr int kItems = 1 << 28;
constexpr int kRuns = 21;

template <class Item, int Threads, int Run, bool Reduces, int Team = Threads>
struct Shape {
  using T = Item;
  static constexpr int kThreads = Threads, kRun = Run, kTeam = Team;
  static constexpr bool kReduces = Reduces;
};

template <class T>
using WarpShape = Shape<T, 256, 1, true, 32>;

template <class T>
struct CubWarpSum : WarpShape<T> {
  __device__ static void run(T (&items)[1]) {
    __shared__ typename cub::WarpReduce<T>::TempStorage storage[8];
    items[0] = cub::WarpReduce<T>(storage[threadIdx.x / 32]).Sum(items[0]);
  }
};

template <class T>
struct CubBlockSum : Shape<T, 256, 4, true> {
  __device__ static void run(T (&items)[4]) {
    __shared__ typename cub::BlockReduce<T, 256>::TempStorage storage;
    items[0] = cub::BlockReduce<T, 256>(storage).Sum(items);
  }
};

template <class T>
struct CubBlockScan : Shape<T, 256, 4, false> {
  __device__ static void run(T (&items)[4]) {
    using Scan = cub::BlockScan<T, 256, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    Scan(storage).InclusiveSum(items, items);
  }
};

struct CubBlockSort : Shape<unsigned, 128, 8, false> {
  __device__ static void run(T (&items)[8]) {
    __shared__ cub::BlockRadixSort<T, 128, 8>::TempStorage storage;
    cub::BlockRadixSort<T, 128, 8>(storage).Sort(items);
  }
};

template <class Peer, auto Function, int Bytes>
struct Pipe : Peer {
  __device__ static void run(typename Peer::T (&items)[Peer::kRun]) {
    __shared__ __align__(16) char shared[Bytes > 0 ? Bytes : 1];
    if constexpr (Peer::kReduces) {
      items[0] = Function(items, shared);
    } else {
      Function(items, items, shared);
    }
  }
};

template <class Job>
__global__ __launch_bounds__(Job::kThreads) void tiles(const typename Job::T* from, typename Job::T* to) {
  struct alignas(sizeof(typename Job::T) * (Job::kRun < 4 ? Job::kRun : 4)) Run {
    typename Job::T items[Job::kRun];
  };
  const unsigned thread = blockIdx.x * Job::kThreads + threadIdx.x;
  Run own = reinterpret_cast<const Run*>(from)[thread];
  Job::run(own.items);
  if (!Job::kReduces) reinterpret_cast<Run*>(to)[thread] = own;
  if (Job::kReduces && thread % Job::kTeam == 0) to[thread / Job::kTeam] = own.items[0];
}

template <class Job, class Items>
float medianMilliseconds(const Items& from, Items& to) {
  std::array<float, kRuns> times;
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  for (float& time : times) {
    cudaEventRecord(start);
    tiles<Job><<<kItems / (Job::kThreads * Job::kRun), Job::kThreads>>>(from.data().get(), to.data().get());
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&time, start, end);
  }
  std::sort(times.begin(), times.end());
  return times[kRuns / 2];
}

/// Sums of these are exact as floats too. Keys to sort have all their bits.
template <class T>
struct Scattered {
  __device__ T operator()(unsigned i) const {
    const unsigned hash = (i ^ i >> 15) * 0x9E3779B1U;
    return cuda::std::is_unsigned_v<T> ? hash ^ hash >> 13 : hash >> 24;
  }
};

template <class Peer, auto Function, int Bytes>
bool compare(const char* name) {
  thrust::device_vector<typename Peer::T> from(kItems), expected(kItems), found(kItems);
  thrust::tabulate(from.begin(), from.end(), Scattered<typename Peer::T>());
  const float peer = medianMilliseconds<Peer>(from, expected);
  const float own = medianMilliseconds<Pipe<Peer, Function, Bytes>>(from, found);
  const bool agrees = thrust::equal(found.begin(), found.end(), expected.begin());
  std::printf("%-16s %8.3f %8.3f %6.2f%s\n", name, own, peer, peer / own, agrees ? "" : "  WRONG");
  return agrees;
}

}  // namespace

#define COMPARE(Peer, name) compare<Peer, ours::name, ours::name##_shared_bytes>(#name)

int main() {
  std::printf("%-16s %8s %8s %6s\n", "ms", "Pipe", "CUB", "ratio");
  const std::array agree{COMPARE(CubWarpSum<int>, warp_sum_i32),     COMPARE(CubWarpSum<float>, warp_sum_f32),
                         COMPARE(CubBlockSum<int>, block_sum_i32),   COMPARE(CubBlockSum<float>, block_sum_f32),
                         COMPARE(CubBlockScan<int>, block_scan_i32), COMPARE(CubBlockScan<float>, block_scan_f32),
                         COMPARE(CubBlockSort, block_sort_u32)};
  return std::count(agree.begin(), agree.end(), false) == 0 ? 0 : 1;
}
