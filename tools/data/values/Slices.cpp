#include "tools/data/values/Slices.h"

#include <cstring>

namespace pipec::data {
namespace {

/// `begin` and `end` are positions among all of the part's kind in `from`.
void addSlice(rt::HostValue& to, const Layout& part, const rt::HostValue& from, int64_t begin, int64_t end) {
  if (part.isScalar()) {
    const auto& column = std::get<rt::HostColumn>(from[part.leaf]);
    to.emplace_back(rt::HostColumn{column.data + begin * column.stride, end - begin, column.stride, column.owner});
  } else if (part.isArray()) {
    const auto& column = std::get<rt::HostColumn>(from[part.leaf]);
    const auto first = static_cast<int64_t>(begin < end ? column.at(begin, Scalar::I64) : 0);
    std::vector<int64_t> offsets{0};
    for (int64_t i = begin; i < end; ++i)
      offsets.push_back(static_cast<int64_t>(column.at(i + 1, Scalar::I64)) - first);
    begin = first;
    end = first + offsets.back();
    to.emplace_back(columnOf(std::move(offsets)));
  }
  for (const Layout& inner : part.parts) addSlice(to, inner, from, begin, end);
}

rt::HostColumn joinItems(const Layout& scalar, std::span<const rt::HostValue> values) {
  const int itemBytes = bytesOf(scalar.type.scalar);
  int64_t count = 0;
  for (const rt::HostValue& value : values) count += std::get<rt::HostColumn>(value[scalar.leaf]).count;
  auto items = std::make_shared_for_overwrite<std::byte[]>(count * itemBytes);
  std::byte* next = items.get();
  for (const rt::HostValue& value : values) {
    const auto& column = std::get<rt::HostColumn>(value[scalar.leaf]);
    const size_t bytes = column.count * itemBytes;
    copyItems({std::exchange(next, next + bytes), bytes}, column, 0, itemBytes);
  }
  return {items.get(), count, itemBytes, items};
}

rt::HostColumn joinOffsets(const Layout& array, std::span<const rt::HostValue> values) {
  std::vector<int64_t> offsets{0};
  for (const rt::HostValue& value : values) {
    const auto& column = std::get<rt::HostColumn>(value[array.leaf]);
    const int64_t before = offsets.back();
    for (int64_t i = 1; i < column.count; ++i)
      offsets.push_back(before + static_cast<int64_t>(column.at(i, Scalar::I64)));
  }
  return columnOf(std::move(offsets));
}

void addJoined(rt::HostValue& to, const Layout& part, std::span<const rt::HostValue> values) {
  if (part.isScalar()) to.emplace_back(joinItems(part, values));
  if (part.isArray()) to.emplace_back(joinOffsets(part, values));
  for (const Layout& inner : part.parts) addJoined(to, inner, values);
}

}  // namespace

rt::HostValue slice(const Layout& array, const rt::HostValue& value, int64_t begin, int64_t end) {
  rt::HostValue part{static_cast<Word>(end - begin)};
  addSlice(part, array.parts[0], value, begin, end);
  return part;
}

rt::HostValue concatenate(const Layout& array, std::span<const rt::HostValue> values) {
  if (values.size() == 1) return values[0];
  Word length = 0;
  for (const rt::HostValue& value : values) length += lengthOf(value);
  rt::HostValue joined{length};
  addJoined(joined, array.parts[0], values);
  return joined;
}

void copyItems(std::span<std::byte> to, const rt::HostColumn& column, int64_t begin, int itemBytes) {
  if (to.empty()) return;
  const std::byte* from = column.data + begin * column.stride;
  const auto gather = [&](size_t size) {
    for (size_t i = 0; i < to.size() / size; ++i) {
      std::memcpy(&to[i * size], from + static_cast<int64_t>(i) * column.stride, size);
    }
  };
  // A constant size turns the call to `memcpy` into one move.
  switch (column.stride == itemBytes ? 0 : itemBytes) {
    case 1: return gather(1);
    case 2: return gather(2);
    case 4: return gather(4);
    case 8: return gather(8);
    default: std::memcpy(to.data(), from, to.size());
  }
}

}  // namespace pipec::data
