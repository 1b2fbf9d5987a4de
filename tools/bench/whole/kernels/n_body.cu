// A thread for each body. A block of 256 threads brings the other bodies through shared memory, 256 at a time, so
// their number must be a multiple of that. `pull` has a row for each axis.
constexpr int kTile = 256;

extern "C" __global__ void n_body(long long count, const float* x, const float* y, const float* z, float* pull) {
  __shared__ float3 tile[kTile];
  const int self = blockIdx.x * kTile + threadIdx.x;
  const float3 here = make_float3(x[self], y[self], z[self]);
  float3 total = make_float3(0, 0, 0);
  for (int other = threadIdx.x; other < count; other += kTile) {
    tile[threadIdx.x] = make_float3(x[other], y[other], z[other]);
    __syncthreads();
#pragma unroll 8
    for (int i = 0; i < kTile; ++i) {
      const float3 d = make_float3(tile[i].x - here.x, tile[i].y - here.y, tile[i].z - here.z);
      const float inverse = 1 / sqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
      const float scale = inverse * inverse * inverse;
      total.x += d.x * scale;
      total.y += d.y * scale;
      total.z += d.z * scale;
    }
    __syncthreads();
  }
  pull[self] = total.x;
  pull[count + self] = total.y;
  pull[2 * count + self] = total.z;
}
