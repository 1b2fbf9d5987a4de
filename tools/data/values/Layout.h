// A type with each part tied to its leaf, for walking a value item by item.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/host/Buffers.h"
#include "runtime/values/Value.h"

namespace pipec::data {

struct Layout {
  /// `type` must outlive the layout.
  explicit Layout(const rt::Type& type) : Layout(type, 0, false) {}

  bool isScalar() const { return type.kind == rt::Type::Kind::Scalar; }
  bool isArray() const { return type.isArray(); }
  /// Whether it stands for rows that have offsets, and not a width.
  bool hasOffsets() const { return isArray() && inArray && !type.hasLength(); }
  bool isRecord() const { return type.kind == rt::Type::Kind::Record; }
  bool isText() const { return type.kind == rt::Type::Kind::Text; }
  bool isFlatArray() const { return isArray() && parts[0].isScalar(); }
  bool isBytes() const { return isFlatArray() && parts[0].type.scalar == Scalar::U8; }

  /// Of a scalar. `index` is its position among all of its kind in the value, and 0 outside any array.
  Word word(const rt::HostValue& value, int64_t index) const;
  /// Of an array: the positions of its first item and of the one after its last.
  std::pair<int64_t, int64_t> bounds(const rt::HostValue& value, int64_t index) const;
  /// Of text.
  host::Bytes text(const rt::HostValue& value, int64_t index) const;

  const rt::Type& type;
  bool inArray;
  size_t leaf;     ///< A scalar's own, an array's length, width or offsets, or else the first of its parts'.
  size_t endLeaf;  ///< One past the last of its parts'.
  std::vector<Layout> parts;

 private:
  Layout(const rt::Type& type, size_t leaf, bool inArray);
};

/// The length of rows that must all have the same.
class CommonLength {
 public:
  /// Takes in the arrays at positions `begin` to `end`. Refuses unequal ones, as more than `format` can hold.
  void add(const Layout& array, const rt::HostValue& value, int64_t begin, int64_t end, std::string_view format);
  /// 0 if there are no rows, unless their type declares a length.
  int64_t get() const { return length_.value_or(0); }

 private:
  std::optional<int64_t> length_;
};

/// The leaf of that array, for `rows` of them that have one length.
rt::HostValue::value_type evenRows(const Layout& array, int64_t rows, int64_t length);

/// A column that owns `items`.
template <typename Item>
rt::HostColumn columnOf(host::Buffer<Item> items, int64_t itemBytes = sizeof(Item)) {
  auto owner = std::make_shared<host::Buffer<Item>>(std::move(items));
  std::span<const std::byte> bytes = std::as_bytes(std::span(*owner));
  return {bytes.data(), std::ssize(bytes) / itemBytes, itemBytes, owner};
}

}  // namespace pipec::data
