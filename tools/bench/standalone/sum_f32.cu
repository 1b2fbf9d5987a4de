#include <thrust/device_vector.h>
#include <thrust/reduce.h>

float total(const thrust::device_vector<float>& xs) { return thrust::reduce(xs.begin(), xs.end()); }
