__device__ int one() { return 1; }
