#include "runtime/machine/Transfers.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/host/Buffers.h"

namespace pipec::rt {
namespace {

int64_t itemsOf(std::span<const Axis> axes) {
  int64_t items = 1;
  for (const Axis axis : axes) items *= axis.extent;
  return items;
}

/// The positions of the two longest, in their order.
std::pair<size_t, size_t> longestTwo(std::span<const Axis> axes) {
  std::pair<size_t, size_t> two{0, 1};
  for (size_t i = 2; i < axes.size(); ++i) {
    const auto [shorter, longer] =
        axes[two.first].extent < axes[two.second].extent ? two : std::pair(two.second, two.first);
    if (axes[i].extent > axes[shorter].extent) two = {longer, i};
  }
  return two;
}

}  // namespace

void copyOnHost(const ColumnCopy& copy, int64_t firstRow, int64_t rows) {
  const auto bytes = static_cast<size_t>(copy.itemBytes);
  for (int64_t row = firstRow; row < firstRow + rows; ++row) {
    auto* to = reinterpret_cast<std::byte*>(copy.to + row * copy.toRowStride);
    const auto* from = reinterpret_cast<const std::byte*>(copy.from.address + row * copy.fromRowStride);
    if (copy.toStride == copy.itemBytes) {
      copyItems({to, copy.from.count * bytes}, {from, copy.from.count, copy.from.stride}, 0, copy.itemBytes);
    } else {
      for (int64_t i = 0; i < copy.from.count; ++i)
        std::memcpy(to + i * copy.toStride, from + i * copy.from.stride, bytes);
    }
  }
}

void packArray(Address to, Address from, std::span<const Axis> axes, int64_t itemBytes,
               const std::function<void(const ColumnCopy&)>& copy) {
  // Each copy covers the two longest dimensions, so that there are few.
  const auto [rows, columns] = longestTwo(axes);
  const auto packedStride = [&](size_t axis) { return itemBytes * itemsOf(axes.subspan(axis + 1)); };
  for (int64_t number = 0; number < itemsOf(axes) / (axes[rows].extent * axes[columns].extent); ++number) {
    ColumnCopy plane{to,
                     packedStride(columns),
                     {from, axes[columns].extent, axes[columns].stride},
                     itemBytes,
                     axes[rows].extent,
                     packedStride(rows),
                     axes[rows].stride};
    int64_t rest = number;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axis == rows || axis == columns) continue;
      const int64_t position = std::exchange(rest, rest / axes[axis].extent) % axes[axis].extent;
      plane.to += position * packedStride(axis);
      plane.from.address += position * axes[axis].stride;
    }
    copy(plane);
  }
}

HostColumn packArray(Address from, std::span<const Axis> axes, int64_t itemBytes) {
  const auto items = host::allocateBytes(itemsOf(axes) * itemBytes);
  packArray(reinterpret_cast<Address>(items.get()), from, axes, itemBytes,
            [](const ColumnCopy& plane) { copyOnHost(plane, 0, plane.rows); });
  return {items.get(), itemsOf(axes), itemBytes, items};
}

}  // namespace pipec::rt
