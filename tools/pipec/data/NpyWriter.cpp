#include <fmt/format.h>

#include <algorithm>

#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Npy.h"
#include "tools/pipec/data/NpyHeader.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::data {
namespace {

constexpr size_t kHeaderAlignment = 64;

Scalar storedAs(Scalar type) { return type == Scalar::BF16 ? Scalar::F32 : type; }

bool holdsArray(const Layout& layout) { return layout.isArray() || std::ranges::any_of(layout.parts, holdsArray); }

std::string describeItem(const Layout& item) {
  if (item.isScalar()) return fmt::format("'{}'", npyCodeOf(storedAs(item.type.scalar)));
  std::vector<std::string> fields;
  for (size_t i = 0; i < item.parts.size(); ++i) {
    std::string name = item.isRecord() ? item.type.names[i] : fmt::format("f{}", i);
    fields.push_back(fmt::format("('{}', {})", name, describeItem(item.parts[i])));
  }
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

void writeHeader(std::FILE* file, const Layout& item, const std::vector<int64_t>& shape) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", describeItem(item),
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  char version = header.size() + kHeaderAlignment <= UINT16_MAX ? 1 : 2;
  size_t lengthBytes = 2 * version;
  std::string start = std::string(kNpyMagic) + version + '\0';
  while ((start.size() + lengthBytes + header.size() + 1) % kHeaderAlignment != 0) header += ' ';
  header += '\n';
  size_t length = header.size();
  std::fwrite(start.data(), 1, start.size(), file);
  std::fwrite(&length, 1, lengthBytes, file);
  std::fwrite(header.data(), 1, header.size(), file);
}

void writeItem(std::FILE* file, const Layout& item, const rt::HostValue& value, int64_t index) {
  for (const Layout& part : item.parts) writeItem(file, part, value, index);
  if (!item.isScalar()) return;
  Scalar type = item.type.scalar;
  Word word = item.word(value, index);
  if (storedAs(type) != type) word = encodeFloat(storedAs(type), decodeFloat(type, word));
  std::fwrite(&word, bytesOf(storedAs(type)), 1, file);
}

void writeItems(std::FILE* file, const Layout& item, const rt::HostValue& value, int64_t begin, int64_t end) {
  Scalar type = item.type.scalar;
  const auto* column = item.isScalar() ? std::get_if<rt::HostColumn>(&value[item.leaf]) : nullptr;
  // A `bool` may be any byte in memory, but only 0 or 1 in a file.
  if (column && begin < end && column->stride == bytesOf(storedAs(type)) && type == storedAs(type) &&
      type != Scalar::Bool) {
    std::fwrite(column->data + begin * column->stride, column->stride, end - begin, file);
    return;
  }
  for (int64_t i = begin; i < end; ++i) writeItem(file, item, value, i);
}

int64_t commonLength(const Layout& array, const rt::HostValue& value, int64_t begin, int64_t end) {
  int64_t length = 0;
  for (int64_t i = begin; i < end; ++i) {
    auto [first, last] = array.bounds(value, i);
    if (i > begin && last - first != length) {
      refuse("a .npy file cannot hold rows of both {} and {} items: write .json instead", length, last - first);
    }
    length = last - first;
  }
  return length;
}

}  // namespace

void checkFitsNpy(const rt::Type& type) {
  Layout root(type);
  const Layout* item = &root;
  while (item->type.kind == rt::Type::Kind::Array) item = &item->parts[0];
  if (holdsArray(*item) && type.kind != rt::Type::Kind::Text) {
    refuse("a .npy file cannot hold `{}`: write .json instead", toString(type));
  }
}

void writeNpy(std::FILE* file, const rt::Type& type, const rt::HostValue& value) {
  Layout root(type);
  const Layout* item = &root;
  std::vector<int64_t> shape;
  int64_t begin = 0;
  int64_t count = 1;
  for (; item->isArray(); item = &item->parts[0]) {
    shape.push_back(commonLength(*item, value, begin, begin + count));
    begin = count > 0 ? item->bounds(value, begin).first : 0;
    count *= shape.back();
  }
  writeHeader(file, *item, shape);
  writeItems(file, *item, value, begin, begin + count);
}

}  // namespace pipec::data
