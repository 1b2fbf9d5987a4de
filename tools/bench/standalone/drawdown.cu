#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/scan.h>

float drawdown(const thrust::device_vector<float>& prices) {
  thrust::device_vector<float> peaks(prices.size());
  thrust::inclusive_scan(prices.begin(), prices.end(), peaks.begin(), cuda::maximum<>());
  return thrust::inner_product(peaks.begin(), peaks.end(), prices.begin(), 0.0F, cuda::maximum<>(),
                               cuda::std::minus<>());
}
