// Maps, reductions and scans, against CUB.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {
namespace {

constexpr int kRunsForRepeatability = 100;

template <typename T>
struct TwiceXPlusY {
  __host__ __device__ T operator()(T x, T y) const { return 2 * x + y; }
};

}  // namespace

std::string version() { return std::to_string(CUB_MAJOR_VERSION) + '.' + std::to_string(CUB_MINOR_VERSION); }

void map(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    using Function = std::conditional_t<kIsRecord<T>, CombineRecords, TwiceXPlusY<T>>;
    auto xs = makeInput<T>(trial, "xs");
    auto ys = makeInput<T>(trial, "ys");
    auto zs = trial.allocate<T>(xs.count);
    trial.timePeer([&] {
      check(cub::DeviceTransform::Transform(cuda::std::make_tuple(xs.begin, ys.begin), zs.begin, xs.count, Function(),
                                            trial.stream));
    });
    trial.expect("zs", zs);
  });
}

void sum(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto* total = trial.allocate<Wide<T>>(1).begin;
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceReduce::Reduce(temp, bytes, xs.begin, total, xs.count, Combine<Wide<T>>(), Wide<T>(),
                                       trial.stream);
    });
    trial.expect("total", trial.fetch(total), kSumTolerance<T>);
  });
}

void argmax(Trial& trial) {
  withNumber(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    T* highest = trial.allocate<T>(1).begin;
    int64_t* position = trial.allocate<int64_t>(1).begin;
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceReduce::ArgMax(temp, bytes, xs.begin, highest, position, xs.count, trial.stream);
    });
    trial.expect("position", trial.fetch(position));
  });
}

void scan(Trial& trial) {
  withWord<float, double, Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto totals = trial.allocate<T>(xs.count);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(temp, bytes, xs.begin, totals.begin, Combine<T>(), xs.count, trial.stream);
    });
    trial.expect("totals", totals, kSumTolerance<T>);
    if (std::is_floating_point_v<T>) trial.identicalRuns = kRunsForRepeatability;
  });
}

}  // namespace pipec::bench::peers
