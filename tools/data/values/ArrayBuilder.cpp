#include "tools/data/values/ArrayBuilder.h"

#include <algorithm>

#include "tools/data/files/Refusal.h"

namespace pipec::data {

ArrayBuilder::ArrayBuilder(const Layout& array) : columns_(array.endLeaf) { prepare(array.parts[0]); }

void ArrayBuilder::prepare(const Layout& part) {
  if (part.isScalar()) columns_[part.leaf].itemBytes = bytesOf(part.type.scalar);
  if (part.hasOffsets()) {
    columns_[part.leaf].itemBytes = sizeof(int64_t);
    addWord(part, 0);
  }
  for (const Layout& inner : part.parts) prepare(inner);
}

void ArrayBuilder::Column::grow(size_t bytes) {
  constexpr size_t kLeastBytes = 256;
  room = std::max({bytes + sizeof(Word), 2 * room, kLeastBytes});
  const std::shared_ptr<std::byte[]> old = std::exchange(items, host::allocateBytes(room));
  std::copy_n(old.get(), used, items.get());
}

void ArrayBuilder::setWidth(Column& column, int64_t width) {
  requireSameWidth(column.width.value_or(width), width);
  column.width = width;
}

rt::HostValue ArrayBuilder::take(int64_t length) && {
  columns_[0].width = length;
  rt::HostValue value;
  for (const Column& column : columns_) {
    if (const auto stride = static_cast<int64_t>(column.itemBytes)) {
      value.emplace_back(
          rt::HostColumn{column.items.get(), static_cast<int64_t>(column.used) / stride, stride, column.items});
    } else {
      value.emplace_back(static_cast<Word>(column.width.value_or(0)));
    }
  }
  return value;
}

void requireSameWidth(int64_t first, int64_t other) {
  if (first != other) refuse("the rows must have one length, but have both {} and {} items", first, other);
}

}  // namespace pipec::data
