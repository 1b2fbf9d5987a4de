// Maps, reductions and scans, against CUB.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#include "tools/bench/Inputs.cuh"
#include "tools/bench/Job.h"

namespace pipec::bench {
namespace {

struct TwiceXPlusY {
  __host__ __device__ float operator()(float x, float y) const { return 2 * x + y; }
};

void map(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  auto ys = makeInput(trial, "ys", UniformFloats());
  auto zs = trial.allocate<float>(xs.count);
  trial.timePeer([&] {
    check(cub::DeviceTransform::Transform(cuda::std::make_tuple(xs.begin, ys.begin), zs.begin, xs.count, TwiceXPlusY(),
                                          trial.stream()));
  });
  trial.expect("zs", zs);
}

void sumF32(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  float* total = trial.allocate<float>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceReduce::Sum(temp, bytes, xs.begin, total, xs.count, trial.stream());
  });
  trial.expect("total", {trial.fetch(total)}, kSumTolerance);
}

void argmaxF32(Trial& trial) {
  auto xs = makeInput(trial, "xs", UniformFloats());
  float* highest = trial.allocate<float>(1).begin;
  int64_t* position = trial.allocate<int64_t>(1).begin;
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceReduce::ArgMax(temp, bytes, xs.begin, highest, position, xs.count, trial.stream());
  });
  trial.expect("position", {static_cast<double>(trial.fetch(position))});
}

template <typename Item>
void scan(Trial& trial, Array<Item> xs, double tolerance) {
  auto totals = trial.allocate<Item>(xs.count);
  trial.timeCub([&](void* temp, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(temp, bytes, xs.begin, totals.begin, xs.count, trial.stream());
  });
  trial.expect("totals", totals, tolerance);
}

void scanU32(Trial& trial) { scan(trial, makeInput(trial, "xs", UniformWords()), 0); }

void scanF32(Trial& trial) {
  scan(trial, makeInput(trial, "xs", UniformFloats()), kSumTolerance);
  trial.identicalRuns = 100;
}

}  // namespace

std::vector<Job> primitiveJobs() {
  return {
      {"map", "DeviceTransform", map},           {"sum_f32", "DeviceReduce", sumF32},
      {"argmax_f32", "DeviceReduce", argmaxF32}, {"scan_u32", "DeviceScan", scanU32},
      {"scan_f32", "DeviceScan", scanF32},
  };
}

}  // namespace pipec::bench
