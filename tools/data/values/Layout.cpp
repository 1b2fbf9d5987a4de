#include "tools/data/values/Layout.h"

#include <algorithm>

#include "tools/data/files/Refusal.h"

namespace pipec::data {

Layout::Layout(const rt::Type& type, size_t leaf, bool inArray)
    : type(type), inArray(inArray), leaf(leaf), endLeaf(leaf + (isScalar() || isArray())) {
  for (const rt::Type& part : type.parts) {
    parts.push_back(Layout(part, endLeaf, inArray || isArray()));
    endLeaf = parts.back().endLeaf;
  }
}

Word Layout::word(const rt::HostValue& value, int64_t index) const {
  return inArray ? std::get<rt::HostColumn>(value[leaf]).at(index, type.scalar) : std::get<Word>(value[leaf]);
}

std::pair<int64_t, int64_t> Layout::bounds(const rt::HostValue& value, int64_t index) const {
  if (const auto* length = std::get_if<Word>(&value[leaf])) return {index * *length, (index + 1) * *length};
  const auto& offsets = std::get<rt::HostColumn>(value[leaf]);
  return {offsets.at(index, Scalar::I64), offsets.at(index + 1, Scalar::I64)};
}

host::Bytes Layout::text(const rt::HostValue& value, int64_t index) const {
  auto [begin, end] = bounds(value, index);
  const auto& bytes = std::get<rt::HostColumn>(value[parts[0].leaf]);
  host::Bytes text(end - begin, '\0');
  for (int64_t i = begin; i < end; ++i) text[i - begin] = static_cast<char>(bytes.data[i * bytes.stride]);
  return text;
}

void CommonLength::add(const Layout& array, const rt::HostValue& value, int64_t begin, int64_t end,
                       std::string_view format) {
  if (array.type.hasLength() && array.type.length != rt::kImpliedLength) {
    length_ = std::max(get(), array.bounds(value, 0).second);
    return;
  }
  for (int64_t i = begin; i < end; ++i) {
    auto [first, last] = array.bounds(value, i);
    if (length_ && last - first != *length_) {
      refuse("a {} file cannot hold rows of both {} and {} items: write .json instead", format, *length_, last - first);
    }
    length_ = last - first;
  }
}

rt::HostValue::value_type evenRows(const Layout& array, int64_t rows, int64_t length) {
  if (!array.hasOffsets()) return static_cast<Word>(length);
  host::Buffer<int64_t> offsets(rows + 1);
  for (int64_t i = 0; i <= rows; ++i) offsets[i] = i * length;
  return columnOf(std::move(offsets));
}

}  // namespace pipec::data
