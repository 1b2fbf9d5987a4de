#include "tools/data/raw/Raw.h"

#include <algorithm>
#include <cstring>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"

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

class RawWriter final : public ChunkWriter {
 public:
  RawWriter(std::FILE* file, const rt::Type& type) : file_(file), array_(type) {}

  void add(const rt::HostValue& chunk) override {
    writeRaw(file_, array_.parts[0], chunk, 0, array_.bounds(chunk, 0).second);
  }

 private:
  std::FILE* file_;
  Layout array_;
};

}  // namespace

void checkFitsRaw(const Layout& layout) {
  if (!layout.isFlatArray()) refuse("a .bin file holds an array of scalars, not `{}`", toString(layout.type));
}

std::unique_ptr<ValueReader> openRaw(const Layout& layout, const FileBytes& file) {
  checkFitsRaw(layout);
  int64_t size = std::ssize(file.bytes);
  int64_t itemBytes = bytesOf(layout.parts[0].type.scalar);
  if (size % itemBytes != 0) refuse("{} bytes are not a whole number of {}-byte items", size, itemBytes);
  return readBySlices(file, size / itemBytes, [file, itemBytes](int64_t begin, int64_t end) {
    return rt::HostValue{static_cast<Word>(end - begin), file.column(begin * itemBytes, end - begin, itemBytes)};
  });
}

std::unique_ptr<ChunkWriter> startRaw(std::FILE* file, const rt::Type& type) {
  return std::make_unique<RawWriter>(file, type);
}

void writeRaw(std::FILE* file, const Layout& scalar, const rt::HostValue& value, int64_t begin, int64_t end) {
  const auto& column = std::get<rt::HostColumn>(value[scalar.leaf]);
  Progress progress("writing", end - begin);
  for (int64_t i = begin; i < end; i += kItemsAtOnce) {
    progress.reach(i - begin);
    writeStretch(file, column, scalar.type.scalar, i, std::min(kItemsAtOnce, end - i));
  }
}

}  // namespace pipec::data
