#include "tools/pipec/data/Layout.h"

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
  if (!inArray) return {0, std::get<Word>(value[leaf])};
  const auto& offsets = std::get<rt::HostColumn>(value[leaf]);
  return {offsets.at(index, Scalar::I64), offsets.at(index + 1, Scalar::I64)};
}

}  // namespace pipec::data
