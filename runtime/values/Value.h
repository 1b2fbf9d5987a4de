// Whole values, as the lists of leaves that Type.h describes, on the host and on a device.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "runtime/values/Type.h"

namespace pipec::rt {

/// Keeps a column's memory alive. It may be empty where the caller does that.
using Owner = std::shared_ptr<const void>;

/// Kernels may read the first item of a column that has none, so no block is smaller than this.
constexpr size_t kMinColumnBytes = 16;

using Address = uint64_t;

/// Items in device memory, `stride` bytes apart, each aligned to its own size.
struct Column {
  Address address = 0;
  int64_t count = 0;
  int64_t stride = 0;
};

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

/// Fills `to` with the column's items from `begin` on, packed.
void copyItems(std::span<std::byte> to, const HostColumn& column, int64_t begin, int64_t itemBytes);
/// A dense copy.
HostColumn pack(const HostColumn& column, int64_t itemBytes);

using DeviceValue = std::vector<std::variant<Word, DeviceColumn>>;
using HostValue = std::vector<std::variant<Word, HostColumn>>;

inline int64_t lengthOf(const HostValue& array) { return static_cast<int64_t>(std::get<Word>(array[0])); }

/// Items `begin` to `end` of an array. Only offsets are copied, so that they start at 0.
HostValue slice(const Type& array, const HostValue& value, int64_t begin, int64_t end);

}  // namespace pipec::rt
