#include "runtime/machine/Device.h"

#include <stdexcept>
#include <utility>

#include "runtime/host/Buffers.h"
#include "runtime/host/Resources.h"
#include "runtime/machine/MemoryPool.h"

namespace pipec::rt {
namespace {

/// Gives the last.
int64_t checkOffsets(const HostColumn& offsets) {
  int64_t last = 0;
  for (int64_t i = 0; i < offsets.count; ++i) {
    const auto offset = static_cast<int64_t>(offsets.at(i, Scalar::I64));
    if (offset < std::exchange(last, offset)) throw std::logic_error("the offsets of an output's rows decrease");
  }
  return last;
}

/// `items` is how many of the type there are, inside an array.
void addDownload(HostValue& to, Device& device, const Type& type, const DeviceValue& from,
                 std::optional<int64_t> items) {
  const auto addColumn = [&](Word count, int64_t itemBytes) -> const HostColumn& {
    DeviceColumn column = std::get<DeviceColumn>(from[to.size()]);
    if (*items < 0 || std::cmp_greater(count, column.count))
      throw std::logic_error("an output is longer than its column");
    column.count = static_cast<int64_t>(count);
    return std::get<HostColumn>(to.emplace_back(download(device, column, itemBytes)));
  };
  const bool isArray = type.isArray();
  if (type.hasLength() && items) {
    const Word width = std::get<Word>(to.emplace_back(std::get<Word>(from[to.size()])));
    if (width == 0) requireRoomForRows(*items);
    if (__builtin_mul_overflow(*items, width, &*items)) throw std::logic_error("an output has an impossible length");
  } else if (isArray && items == 0) {
    // An input that was not supplied has not even a first offset.
    static constexpr int64_t kNoRows = 0;
    to.emplace_back(HostColumn{reinterpret_cast<const std::byte*>(&kNoRows), 1, sizeof kNoRows, nullptr});
  } else if (isArray && items) {
    items = checkOffsets(addColumn(static_cast<Word>(*items) + 1, sizeof(int64_t)));
  } else if (type.kind == Type::Kind::Scalar && items) {
    addColumn(*items, bytesOf(type.scalar));
  } else if (isArray || type.kind == Type::Kind::Scalar) {
    items = std::get<Word>(to.emplace_back(std::get<Word>(from[to.size()])));
  }
  for (const Type& part : type.parts) addDownload(to, device, part, from, items);
}

}  // namespace

void requireRoomForRows(int64_t rows) {
  constexpr int64_t kFewRows = 1 << 20;
  if (rows <= kFewRows || static_cast<size_t>(rows) <= host::availableMemory() / sizeof(Word)) return;
  throw Error(Error::Kind::Memory, "out of memory: an output has " + std::to_string(rows) + " empty rows");
}

DeviceColumn upload(Device& device, HostColumn column, int64_t itemBytes) {
  if (column.count == 0) return {};
  size_t bytes = column.count * itemBytes;
  auto address = reinterpret_cast<Address>(column.data);
  bool dense = column.stride == itemBytes;
  if (device.sharesHostMemory() && dense && address % itemBytes == 0 && bytes >= kMinColumnBytes) {
    return {{address, column.count, itemBytes}, column.owner};
  }
  if (!dense) column = pack(column, itemBytes);
  Block block = allocateBlock(device, bytes);
  device.upload(*block, {column.data, bytes});
  return {{*block, column.count, itemBytes}, block};
}

DeviceValue upload(Device& device, const Type& type, const HostValue& value) {
  DeviceValue uploaded;
  for (Leaf leaf : leavesOf(type)) {
    const auto& part = value.at(uploaded.size());
    if (leaf.column) {
      uploaded.emplace_back(upload(device, std::get<HostColumn>(part), bytesOf(leaf.scalar)));
    } else {
      uploaded.emplace_back(std::get<Word>(part));
    }
  }
  return uploaded;
}

void download(Device& device, std::span<std::byte> to, const Column& column, int64_t itemBytes) {
  const Block dense = column.stride == itemBytes ? nullptr : allocateBlock(device, to.size());
  if (dense) device.copy({*dense, itemBytes, column, itemBytes});
  device.download(to, dense ? *dense : column.address);
}

HostColumn download(Device& device, const DeviceColumn& column, int64_t itemBytes) {
  if (column.count == 0) return {nullptr, 0, itemBytes, nullptr};
  if (device.sharesHostMemory()) {
    return {reinterpret_cast<const std::byte*>(column.address), column.count, column.stride, column.owner};
  }
  const size_t bytes = column.count * itemBytes;
  const auto items = host::allocateBytes(bytes);
  download(device, {items.get(), bytes}, column, itemBytes);
  return {items.get(), column.count, itemBytes, items};
}

HostValue download(Device& device, const Type& type, const DeviceValue& value) {
  HostValue whole;
  addDownload(whole, device, type, value, std::nullopt);
  return whole;
}

}  // namespace pipec::rt
