// Filling an array's columns, for the readers of tables.
#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/data/values/Layout.h"

namespace pipec::data {

/// Its functions take parts of the array's layout, and add to their columns in any order.
class ArrayBuilder {
 public:
  explicit ArrayBuilder(const Layout& array);

  /// Room for so many more scalars, and for a word after them, which the next ones overwrite.
  std::byte* extend(const Layout& scalar, size_t count) {
    Column& column = columns_[scalar.leaf];
    const size_t used = column.used + count * column.itemBytes;
    if (used + sizeof(Word) > column.room) column.grow(used);
    return column.items.get() + std::exchange(column.used, used);
  }

  void addWord(const Layout& scalar, Word word) { std::memcpy(extend(scalar, 1), &word, sizeof word); }

  /// Only its offset, and not its items. Refuses a length that differs where the type says that none does.
  void addRow(const Layout& row, int64_t length) {
    Column& column = columns_[row.leaf];
    column.itemBytes > 0 ? addWord(row, column.total += length) : setWidth(column, length);
  }

  void addText(const Layout& text, std::string_view bytes) {
    std::byte* to = extend(text.parts[0], bytes.size());
    // A flag or a code is not worth a call.
    if (bytes.size() == 1) *to = static_cast<std::byte>(bytes[0]);
    if (bytes.size() > 1) std::memcpy(to, bytes.data(), bytes.size());
    addRow(text, std::ssize(bytes));
  }

  rt::HostValue take(int64_t length) &&;

 private:
  struct Column {
    size_t itemBytes = 0;  ///< 0 for a length or a width.
    std::shared_ptr<std::byte[]> items;
    size_t used = 0;
    size_t room = 0;
    int64_t total = 0;  ///< Of the rows' lengths.
    std::optional<int64_t> width;

    void grow(size_t bytes);
  };

  void prepare(const Layout& part);
  static void setWidth(Column& column, int64_t width);

  std::vector<Column> columns_;
};

/// Refuses, for rows whose type gives them one length.
void requireSameWidth(int64_t first, int64_t other);

}  // namespace pipec::data
