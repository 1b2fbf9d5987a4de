// Reading a table as a declared type.
#include <algorithm>

#include "tools/data/csv/Body.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace csv {
namespace {

/// Decides which cell each of a table's columns comes from.
class Binder {
 public:
  explicit Binder(Format& format) : format_(format), table_(format.table), head_(format.head) {}

  void bind(char separator) {
    const FormatOptions& options = format_.options;
    if (table_.row.isRecord() && options.hasHeader != false) {
      head_ = findNamedHead(format_.text.bytes, separator, table_.names, options);
      return byName();
    }
    head_ = findHead(format_.text.bytes, separator, &table_, options);
    const bool choosesOne = !table_.isMatrix() && table_.columns.size() == 1 && !head_.names.empty();
    if (head_.maxCells > 0) choosesOne&& head_.minCells > 1 + labels() ? byName() : inOrder();
  }

 private:
  void byName() {
    const LooseNames names(std::span(head_.names).first(std::min(head_.minCells, head_.names.size())));
    for (size_t i = 0; i < table_.names.size(); ++i) format_.sources.push_back({findCell(names, table_.names[i]), i});
  }

  size_t findCell(const LooseNames& names, const std::string& field) const {
    if (head_.names.empty()) fail(0, fmt::format("the file is empty, so it has no column `{}`", field));
    std::vector<size_t> found = names.find(field);
    // A record may have both `x` and `X`.
    std::erase_if(found, [&](size_t cell) {
      return head_.names[cell] != field && std::ranges::count(table_.names, head_.names[cell]) > 0;
    });
    if (found.empty()) {
      const bool mayBeData = std::ranges::any_of(head_.names, isNumber);
      refuse("line {}: the header has no column `{}`, only {}{}", lineOf(format_.text, at()), field,
             citeAll(head_.names), mayBeData ? "; --csv-header no takes the columns in order" : "");
    }
    if (found.size() > 1) fail(found[1], fmt::format("both this and column {} could be `{}`", found[0] + 1, field));
    return found[0];
  }

  /// 1 if the first column has no name, as when pandas and R label the rows.
  size_t labels() const { return head_.names.size() > 1 && head_.names[0].empty() ? 1 : 0; }

  void inOrder() {
    const std::optional<int64_t> declared =
        table_.isMatrix() ? table_.row.type.fixedLength() : std::ssize(table_.columns);
    const size_t first = declared == static_cast<int64_t>(head_.minCells) ? 0 : labels();
    const size_t present = head_.minCells - first;
    // An empty last column counts only if the type has a place for it.
    const bool reaches = declared && std::cmp_less_equal(present, *declared) && first + *declared <= head_.maxCells;
    if (!reaches && !table_.isMatrix()) {
      fail(std::min<size_t>(*declared, present),
           fmt::format("the table has {} column{}, but `{}` takes {}{}", present, present == 1 ? "" : "s",
                       toString(table_.row.type), *declared,
                       declared == 1 ? "; --csv-separator none keeps a row whole" : ""));
    }
    head_.minCells = head_.maxCells = reaches ? first + *declared : head_.minCells;
    for (size_t cell = first; cell < head_.minCells; ++cell) {
      format_.sources.push_back({cell, table_.isMatrix() ? 0 : cell - first});
    }
    const auto provesHeader = [&](const Source& source) {
      if (table_.columns[source.column]->isScalar()) return true;
      return !LooseNames({&head_.names[source.cell], 1}).find(table_.names[source.column]).empty();
    };
    const bool isGuess = !head_.names.empty() && !format_.options.hasHeader;
    if (isGuess && std::ranges::none_of(format_.sources, provesHeader)) fail(0, kHeaderOrData);
  }

  const char* at() const { return format_.text.bytes.data() + head_.start; }
  [[noreturn]] void fail(size_t cell, const std::string& message) const { throw Flaw(at(), cell, message); }

  Format& format_;
  const Table& table_;
  Head& head_;
};

}  // namespace
}  // namespace csv

std::unique_ptr<ValueReader> openCsv(const rt::Type& type, const std::string& name, const FileBytes& text,
                                     char separator, const FormatOptions& options) {
  if (type.kind != rt::Type::Kind::Array) refuse("a table is read as an array of its rows, not `{}`", toString(type));
  const auto format = std::make_shared<csv::Format>(type, name, text, options);
  try {
    csv::Binder(*format).bind(separator);
  } catch (const csv::Flaw& flaw) {
    flaw.report(text, format->head.names);
  }
  chooseStyles(*format);
  return readBody(format);
}

}  // namespace pipec::data
