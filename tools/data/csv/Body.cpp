#include "tools/data/csv/Body.h"

#include "tools/data/csv/Pieces.h"
#include "tools/data/files/Disk.h"
#include "tools/data/files/Progress.h"
#include "tools/data/values/Layout.h"

namespace pipec::data::csv {
namespace {

class WholeColumn {
 public:
  /// `share` is the part of the text that has been parsed, from which the column's final size is estimated.
  void append(const Piece::Column& part, double share) {
    for (int64_t end : part.ends) offsets_.push_back(std::ssize(items_) + end);
    constexpr double kMargin = 1.125;
    size_t needed = items_.size() + part.items.size();
    if (needed > items_.capacity()) items_.reserve(static_cast<size_t>(kMargin * static_cast<double>(needed) / share));
    items_ += part.items;
  }

  void moveTo(rt::HostValue& value, CellType type) {
    if (!type) value.emplace_back(columnOf(std::move(offsets_)));
    int itemBytes = bytesOf(type.value_or(Scalar::U8));
    int64_t count = std::ssize(items_) / itemBytes;
    value.emplace_back(FileBytes::owning(std::move(items_)).column(0, count, itemBytes));
  }

 private:
  host::Bytes items_;
  host::Buffer<int64_t> offsets_{0};
};

}  // namespace

rt::HostValue parseBody(const Format& format, std::string_view text) {
  std::vector<WholeColumn> columns(format.columns.size());
  Word rows = 0;
  Progress progress("parsing", text.size());
  Pieces pieces(format, text);
  while (std::optional<Piece> piece = pieces.next()) {
    double share = static_cast<double>(piece->end) / static_cast<double>(text.size());
    for (size_t i = 0; i < columns.size(); ++i) columns[i].append(piece->columns[i], share);
    rows += piece->rows;
    progress.reach(piece->end);
  }
  rt::HostValue value{rows};
  for (size_t i = 0; i < columns.size(); ++i) columns[i].moveTo(value, format.columns[i]);
  return value;
}

rt::HostValue valueOf(const Format& format, const Piece& piece) {
  rt::HostValue value{static_cast<Word>(piece.rows)};
  for (size_t i = 0; i < piece.columns.size(); ++i) {
    WholeColumn column;
    column.append(piece.columns[i], 1);
    column.moveTo(value, format.columns[i]);
  }
  return value;
}

}  // namespace pipec::data::csv
