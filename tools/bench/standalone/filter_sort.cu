#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

struct IsMultipleOfTen {
  __host__ __device__ bool operator()(unsigned x) const { return x % 10 == 0; }
};

thrust::device_vector<unsigned> filterSort(const thrust::device_vector<unsigned>& xs) {
  thrust::device_vector<unsigned> sorted(xs.size());
  sorted.erase(thrust::copy_if(xs.begin(), xs.end(), sorted.begin(), IsMultipleOfTen()), sorted.end());
  thrust::sort(sorted.begin(), sorted.end());
  return sorted;
}
