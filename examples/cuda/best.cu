// Finds the best eight of each 1,024 scores, in a kernel that calls the block's collective of best.pipe.
#include <cuda_runtime.h>

#include <cstdio>

#include "best.cuh"

namespace {

namespace best = pipec::best;

constexpr int kBlocks = 2, kRun = 4, kKept = 8;

__global__ void findBest(best::Entry* kept) {
  __shared__ __align__(16) char shared[best::top8_shared_bytes];
  best::Entry entries[kRun], top[kKept];
  for (int i = 0; i < kRun; ++i) {
    const int id = (blockIdx.x * blockDim.x + threadIdx.x) * kRun + i;
    entries[i] = {static_cast<float>(id * 37 % 1000), id};
  }
  best::top8(entries, top, shared);
  if (threadIdx.x != 0) return;
  for (int i = 0; i < kKept; ++i) kept[blockIdx.x * kKept + i] = top[i];
}

}  // namespace

int main() {
  best::Entry kept[kBlocks * kKept];
  best::Entry* onDevice = nullptr;
  cudaMalloc(&onDevice, sizeof kept);
  findBest<<<kBlocks, best::top8_threads>>>(onDevice);
  if (const cudaError_t error = cudaMemcpy(kept, onDevice, sizeof kept, cudaMemcpyDeviceToHost)) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  cudaFree(onDevice);
  for (int i = 0; i < kBlocks * kKept; ++i) std::printf("block %d: %g at %d\n", i / kKept, kept[i].score, kept[i].id);
}
