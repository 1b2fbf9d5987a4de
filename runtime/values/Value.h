// Whole values, as the lists of leaves that Type.h describes, on the host and on a device.
#pragma once

#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "runtime/machine/Device.h"
#include "runtime/values/Type.h"

namespace pipec::rt {

/// Keeps a column's memory alive. It may be empty where the caller does that.
using Owner = std::shared_ptr<const void>;

/// Kernels may read the first item of a column that has none, so no block is smaller than this.
constexpr size_t kMinColumnBytes = 16;

struct DeviceColumn : Column {
  Owner owner;
};

/// Items in the host's memory, `stride` bytes apart, at any alignment.
struct HostColumn {
  const std::byte* data = nullptr;
  int64_t count = 0;
  int64_t stride = 0;
  Owner owner;

  Word at(int64_t index, Scalar type) const;
};

/// A dense copy.
HostColumn pack(const HostColumn& column, int64_t itemBytes);

using DeviceValue = std::vector<std::variant<Word, DeviceColumn>>;
using HostValue = std::vector<std::variant<Word, HostColumn>>;

/// Copies only what the device cannot read where it is. The result must not outlive the device.
DeviceValue upload(Device& device, const Type& type, const HostValue& value);

/// Cuts each column to the items that the value's lengths and offsets reach. On a device that shares the host's
/// memory nothing is copied, so the result must not outlive the device.
HostValue download(Device& device, const Type& type, const DeviceValue& value);

}  // namespace pipec::rt
