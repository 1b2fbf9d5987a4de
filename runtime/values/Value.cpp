#include "runtime/values/Value.h"

#include <bit>
#include <cstring>

#include "runtime/host/Buffers.h"

namespace pipec::rt {
namespace {

static_assert(std::endian::native == std::endian::little, "an item is taken to be the first bytes of its word");

/// `begin` and `end` are positions among all of the part's kind in `from`.
void addSlice(HostValue& to, const Type& part, const HostValue& from, int64_t begin, int64_t end) {
  if (part.kind == Type::Kind::Scalar) {
    const auto& column = std::get<HostColumn>(from[to.size()]);
    to.emplace_back(HostColumn{column.data + begin * column.stride, end - begin, column.stride, column.owner});
  } else if (part.hasLength()) {
    const auto width = static_cast<int64_t>(std::get<Word>(to.emplace_back(from[to.size()])));
    begin *= width;
    end *= width;
  } else if (part.isArray()) {
    const auto& column = std::get<HostColumn>(from[to.size()]);
    const int64_t rows = end - begin;
    const Word first = rows > 0 ? column.at(begin, Scalar::I64) : 0;
    const auto offsets = std::make_shared<Word[]>(rows + 1);
    for (int64_t i = 1; i <= rows; ++i) offsets[i] = column.at(begin + i, Scalar::I64) - first;
    to.emplace_back(HostColumn{reinterpret_cast<const std::byte*>(offsets.get()), rows + 1, sizeof(Word), offsets});
    begin = static_cast<int64_t>(first);
    end = static_cast<int64_t>(first + offsets[rows]);
  }
  for (const Type& inner : part.parts) addSlice(to, inner, from, begin, end);
}

}  // namespace

Word HostColumn::at(int64_t index, Scalar type) const {
  Word bits = 0;
  std::memcpy(&bits, data + index * stride, bytesOf(type));
  return type == Scalar::Bool ? Word{bits != 0} : wrapTo(type, bits);
}

void copyItems(std::span<std::byte> to, const HostColumn& column, int64_t begin, int64_t itemBytes) {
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

HostColumn pack(const HostColumn& column, int64_t itemBytes) {
  const size_t bytes = column.count * itemBytes;
  const auto items = host::allocateBytes(bytes);
  copyItems({items.get(), bytes}, column, 0, itemBytes);
  return {items.get(), column.count, itemBytes, items};
}

HostValue slice(const Type& array, const HostValue& value, int64_t begin, int64_t end) {
  HostValue part{static_cast<Word>(end - begin)};
  addSlice(part, array.parts[0], value, begin, end);
  return part;
}

}  // namespace pipec::rt
