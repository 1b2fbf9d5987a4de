#include "tools/data/Raw.h"

#include <algorithm>
#include <cstring>

#include "tools/data/Progress.h"

namespace pipec::data {
namespace {

constexpr int64_t kItemsAtOnce = 1 << 18;

void writeStretch(std::FILE* file, const rt::HostColumn& column, Scalar type, int64_t begin, int64_t count) {
  int itemBytes = bytesOf(type);
  if (column.stride == itemBytes && type != Scalar::Bool) {
    std::fwrite(column.data + begin * itemBytes, itemBytes, count, file);
    return;
  }
  std::vector<std::byte> packed(count * itemBytes);
  for (int64_t i = 0; i < count; ++i) {
    Word word = column.at(begin + i, type);
    std::memcpy(&packed[i * itemBytes], &word, itemBytes);
  }
  std::fwrite(packed.data(), itemBytes, count, file);
}

}  // namespace

void writeRaw(std::FILE* file, const Layout& scalar, const rt::HostValue& value, int64_t begin, int64_t end) {
  const auto& column = std::get<rt::HostColumn>(value[scalar.leaf]);
  Progress progress("writing", end - begin);
  for (int64_t i = begin; i < end; i += kItemsAtOnce) {
    progress.reach(i - begin);
    writeStretch(file, column, scalar.type.scalar, i, std::min(kItemsAtOnce, end - i));
  }
}

}  // namespace pipec::data
