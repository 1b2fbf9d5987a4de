// Reading a table as a declared type.
#include <algorithm>

#include "tools/data/csv/Csv.h"
#include "tools/data/csv/Table.h"
#include "tools/data/csv/TableReader.h"

namespace pipec::data {
namespace csv {
namespace {

/// Decides which cell each of a table's columns comes from.
class Binder {
 public:
  Binder(const Table& table, const Head& head, std::string_view text)
      : table_(table), head_(head), at_(text.data() + head.start) {}

  std::vector<Source> bind() const {
    if (table_.row.isRecord()) return byName();
    if (head_.maxCells == 0) return {};
    bool choosesOne = !table_.isMatrix() && table_.columns.size() == 1 && head_.minCells > 1 && !head_.names.empty();
    return choosesOne ? byName() : inOrder();
  }

 private:
  std::vector<Source> byName() const {
    std::vector<Source> sources;
    const LooseNames names(std::span(head_.names).first(std::min(head_.minCells, head_.names.size())));
    for (const std::string& field : table_.names) sources.push_back({findCell(names, field), sources.size()});
    return sources;
  }

  size_t findCell(const LooseNames& names, const std::string& field) const {
    if (head_.names.empty()) throw Flaw(at_, 0, fmt::format("the file is empty, so it has no column `{}`", field));
    std::vector<size_t> found = names.find(field);
    // A record may have both `x` and `X`.
    std::erase_if(found, [&](size_t cell) {
      return head_.names[cell] != field && std::ranges::count(table_.names, head_.names[cell]) > 0;
    });
    if (found.empty()) {
      refuse("line {}: the header has no column `{}`, only {}", headLine(), field, citeAll(head_.names));
    }
    if (found.size() > 1) {
      throw Flaw(at_, found[1], fmt::format("both this and column {} could be `{}`", found[0] + 1, field));
    }
    return found[0];
  }

  std::vector<Source> inOrder() const {
    size_t wanted = table_.isMatrix() ? head_.minCells : table_.columns.size();
    if (wanted != head_.minCells) {
      throw Flaw(at_, std::min(wanted, head_.minCells),
                 fmt::format("the table has {} column{}, but `{}` takes {}", head_.minCells,
                             head_.minCells == 1 ? "" : "s", toString(table_.row.type), wanted));
    }
    std::vector<Source> sources;
    for (size_t cell = 0; cell < wanted; ++cell) sources.push_back({cell, table_.isMatrix() ? 0 : cell});
    auto provesHeader = [&](const Source& source) {
      if (table_.columns[source.column]->isScalar()) return !head_.names[source.cell].empty();
      return !LooseNames({&head_.names[source.cell], 1}).find(table_.names[source.column]).empty();
    };
    if (!head_.names.empty() && std::ranges::none_of(sources, provesHeader)) {
      throw Flaw(at_, 0, "the row could be a header or data: declare a record, whose fields name the columns");
    }
    return sources;
  }

  size_t headLine() const { return lineOf(std::string_view(at_ - head_.start, head_.start), at_); }

  const Table& table_;
  const Head& head_;
  const char* at_;
};

Format bindColumns(const Table& table, const Head& head, std::string_view text) {
  Format format{.head = head, .sources = Binder(table, head, text).bind()};
  for (const Layout* column : table.columns) {
    format.columns.push_back(column->isScalar() ? CellType(column->type.scalar) : std::nullopt);
  }
  return format;
}

}  // namespace
}  // namespace csv

std::unique_ptr<ValueReader> openCsv(const rt::Type& type, const std::string& name, const FileBytes& text,
                                     char delimiter, const FormatOptions& options) {
  if (type.kind != rt::Type::Kind::Array) refuse("a table is read as an array of its rows, not `{}`", toString(type));
  Layout root(type);
  csv::Table table(root, name);
  csv::Head head = table.row.isRecord() ? csv::findNamedHead(text.bytes, delimiter, table.names)
                                        : csv::findHead(text.bytes, delimiter, csv::MixedRow::IsData);
  csv::Format format = locatingFlaws(text, head, [&] { return csv::bindColumns(table, head, text.bytes); });
  format.options = options;
  return readTable(type, std::move(format), text);
}

}  // namespace pipec::data
