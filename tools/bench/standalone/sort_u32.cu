#include <thrust/device_vector.h>
#include <thrust/sort.h>

thrust::device_vector<unsigned> sorted(const thrust::device_vector<unsigned>& xs) {
  thrust::device_vector<unsigned> copy = xs;
  thrust::sort(copy.begin(), copy.end());
  return copy;
}
