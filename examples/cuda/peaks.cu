// A kernel for peaks.pipe. Each block stages its items, and one more on either side, in shared memory.
__global__ void smooth(const float* xs, float* ys, int n) {
  extern __shared__ float tile[];
  const int first = blockIdx.x * blockDim.x;
  for (int i = threadIdx.x; i < blockDim.x + 2; i += blockDim.x) tile[i] = xs[min(max(first + i - 1, 0), n - 1)];
  __syncthreads();
  const float* own = tile + threadIdx.x;
  if (first + threadIdx.x < n) ys[first + threadIdx.x] = (own[0] + own[1] + own[2]) / 3;
}
