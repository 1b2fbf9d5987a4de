// Filters and their kin, against CUB.
#include <cub/device/device_partition.cuh>
#include <cub/device/device_select.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {

void filterHalf(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto kept = trial.allocate<T>(xs.count);
    int* count = trial.allocate<int>(1).begin;
    const Below<T> keep = belowHalf<T>(trial);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceSelect::If(temp, bytes, xs.begin, kept.begin, count, xs.count, keep, trial.stream);
    });
    trial.expect("kept", kept.first(trial.fetch(count)));
  });
}

void partition(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs");
    auto both = trial.allocate<T>(xs.count);
    int* count = trial.allocate<int>(1).begin;
    const Below<T> keep = belowHalf<T>(trial);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DevicePartition::If(temp, bytes, xs.begin, both.begin, count, xs.count, keep, trial.stream);
    });
    const Array<T> kept = both.first(trial.fetch(count));
    trial.expect("kept", kept);
    // CUB leaves the rest backwards, and is not charged for putting that right.
    trial.expect("rest", Array<T>{kept.end(), both.count - kept.count});
    trial.answers.back().backwards = true;
  });
}

void unique(Trial& trial) {
  withWord<Record>(trial, [&]<typename T>(T) {
    auto xs = makeInput<T>(trial, "xs", Distribution::RunsOf16);
    auto firsts = trial.allocate<T>(xs.count);
    int* count = trial.allocate<int>(1).begin;
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceSelect::Unique(temp, bytes, xs.begin, firsts.begin, count, xs.count, trial.stream);
    });
    trial.expect("firsts", firsts.first(trial.fetch(count)));
  });
}

void uniqueByKey(Trial& trial) {
  withNumber<Record>(trial, [&]<typename T>(T) {
    auto keys = makeInput<uint32_t>(trial, "keys", Distribution::RunsOf16);
    auto values = makeInput<T>(trial, "values");
    auto firstKeys = trial.allocate<uint32_t>(keys.count);
    auto firstValues = trial.allocate<T>(keys.count);
    int* count = trial.allocate<int>(1).begin;
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceSelect::UniqueByKey(temp, bytes, keys.begin, values.begin, firstKeys.begin, firstValues.begin,
                                            count, keys.count, trial.stream);
    });
    trial.expect("first_keys", firstKeys.first(trial.fetch(count)));
    trial.expect("first_values", firstValues.first(trial.fetch(count)));
  });
}

}  // namespace pipec::bench::peers
