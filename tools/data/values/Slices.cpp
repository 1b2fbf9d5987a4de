#include "tools/data/values/Slices.h"

#include <utility>

namespace pipec::data {
namespace {

rt::HostColumn joinItems(const Layout& scalar, std::span<const rt::HostValue> values) {
  const int itemBytes = bytesOf(scalar.type.scalar);
  int64_t count = 0;
  for (const rt::HostValue& value : values) count += std::get<rt::HostColumn>(value[scalar.leaf]).count;
  auto items = host::allocateBytes(count * itemBytes);
  std::byte* next = items.get();
  for (const rt::HostValue& value : values) {
    const auto& column = std::get<rt::HostColumn>(value[scalar.leaf]);
    const size_t bytes = column.count * itemBytes;
    copyItems({std::exchange(next, next + bytes), bytes}, column, 0, itemBytes);
  }
  return {items.get(), count, itemBytes, items};
}

rt::HostColumn joinOffsets(const Layout& array, std::span<const rt::HostValue> values) {
  host::Buffer<int64_t> offsets{0};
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

rt::HostValue concatenate(const Layout& array, std::span<const rt::HostValue> values) {
  if (values.size() == 1) return values[0];
  Word length = 0;
  for (const rt::HostValue& value : values) length += lengthOf(value);
  rt::HostValue joined{length};
  addJoined(joined, array.parts[0], values);
  return joined;
}

}  // namespace pipec::data
