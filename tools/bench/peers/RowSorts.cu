// Sorts of rows, against CUB, which has none for records.
#include <cub/device/device_segmented_sort.cuh>

#include "tools/bench/peers/Inputs.cuh"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench::peers {

void sortRows(Trial& trial) {
  withWord(trial, [&]<typename T>(T) {
    auto offsets = makeOffsets(trial, RowLengths::Even);
    auto xs = makeInput<T>(trial, "xs");
    auto sorted = trial.allocate<T>(xs.count);
    trial.timeCub([&](void* temp, size_t& bytes) {
      return cub::DeviceSegmentedSort::SortKeys(temp, bytes, xs.begin, sorted.begin, xs.count, offsets.count - 1,
                                                offsets.begin, offsets.begin + 1, trial.stream);
    });
    trial.expect("sorted", sorted);
  });
}

}  // namespace pipec::bench::peers
