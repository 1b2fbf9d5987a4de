#include "runtime/machine/Device.h"

#include <stdexcept>

#include "runtime/host/Buffers.h"
#include "runtime/machine/MemoryPool.h"

namespace pipec::rt {
namespace {

DeviceColumn uploadColumn(Device& device, HostColumn column, int64_t itemBytes) {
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

class Downloader {
 public:
  Downloader(Device& device, const DeviceValue& from) : device_(device), from_(from) {}

  HostValue run(const Type& type) && {
    walk(type, std::nullopt);
    return std::move(to_);
  }

 private:
  /// `items` is how many of the type there are, inside an array.
  void walk(const Type& type, std::optional<int64_t> items) {
    switch (type.kind) {
      case Type::Kind::Scalar:
        if (items) {
          copyColumn(*items, bytesOf(type.scalar));
        } else {
          copyWord();
        }
        break;
      case Type::Kind::Tuple:
      case Type::Kind::Record:
        for (const Type& part : type.parts) walk(part, items);
        break;
      case Type::Kind::Array:
      case Type::Kind::Text: walk(type.parts[0], items ? copyOffsets(*items) : copyWord()); break;
    }
  }

  int64_t copyWord() {
    Word word = std::get<Word>(from_[to_.size()]);
    to_.emplace_back(word);
    return static_cast<int64_t>(word);
  }

  /// Returns the last offset.
  int64_t copyOffsets(int64_t rows) {
    // An input that was not supplied has not even a first offset.
    static constexpr int64_t kNoRows = 0;
    if (rows == 0) {
      to_.emplace_back(HostColumn{reinterpret_cast<const std::byte*>(&kNoRows), 1, sizeof kNoRows, nullptr});
      return 0;
    }
    if (rows < 0 || rows == INT64_MAX) throw std::logic_error("an output has an impossible length");
    const HostColumn& offsets = copyColumn(rows + 1, sizeof(int64_t));
    int64_t last = 0;
    for (int64_t i = 0; i < offsets.count; ++i) {
      auto offset = static_cast<int64_t>(offsets.at(i, Scalar::I64));
      if (offset < last) throw std::logic_error("the offsets of an output's rows decrease");
      last = offset;
    }
    return last;
  }

  const HostColumn& copyColumn(int64_t count, int64_t itemBytes) {
    DeviceColumn column = std::get<DeviceColumn>(from_[to_.size()]);
    if (count < 0 || count > column.count) throw std::logic_error("an output is longer than its column");
    column.count = count;
    return std::get<HostColumn>(to_.emplace_back(download(device_, std::move(column), itemBytes)));
  }

  Device& device_;
  const DeviceValue& from_;
  HostValue to_;
};

}  // namespace

DeviceValue upload(Device& device, const Type& type, const HostValue& value) {
  DeviceValue uploaded;
  for (Leaf leaf : leavesOf(type)) {
    const auto& part = value.at(uploaded.size());
    if (leaf.column) {
      uploaded.emplace_back(uploadColumn(device, std::get<HostColumn>(part), bytesOf(leaf.scalar)));
    } else {
      uploaded.emplace_back(std::get<Word>(part));
    }
  }
  return uploaded;
}

HostColumn download(Device& device, DeviceColumn column, int64_t itemBytes) {
  if (column.count == 0) return {nullptr, 0, itemBytes, nullptr};
  if (device.sharesHostMemory()) {
    return {reinterpret_cast<const std::byte*>(column.address), column.count, column.stride, column.owner};
  }
  size_t bytes = column.count * itemBytes;
  if (column.stride != itemBytes) {
    Block dense = allocateBlock(device, bytes);
    device.copy({*dense, itemBytes, column, itemBytes});
    column = {{*dense, column.count, itemBytes}, dense};
  }
  auto items = host::allocateBytes(bytes);
  device.download({items.get(), bytes}, column.address);
  return {items.get(), column.count, itemBytes, items};
}

HostValue download(Device& device, const Type& type, const DeviceValue& value) {
  return Downloader(device, value).run(type);
}

}  // namespace pipec::rt
