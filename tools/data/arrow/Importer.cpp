#include "tools/data/arrow/Importer.h"

#include <algorithm>
#include <functional>

#include "compiler/driver/run/Ports.h"
#include "runtime/values/Calendar.h"
#include "tools/data/arrow/Numbers.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/ArrayBuilder.h"
#include "tools/data/values/Missing.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data::arrow {
namespace {

using enum Field::Kind;
using Role = Selection::Role;
using Positions = host::Buffer<int64_t>;

/// An array with its type.
struct Column {
  const Field& field;
  const ArrowArray& array;

  Column child(size_t index) const { return {field.children[index], *array.children[index]}; }

  /// Of a text or list.
  int64_t offset(int64_t at) const {
    if (field.width) return at * *field.width;
    return field.scalar == Scalar::I32 ? load<int32_t>(array.buffers[1], at) : load<int64_t>(array.buffers[1], at);
  }

  Column dictionary() const { return {field.children[0], *array.dictionary}; }

  /// Gives `use` each number among the places with its position in the dictionary, which is -1 for a null.
  void forEachCode(Places places, const auto& use) const {
    const void* codes = array.buffers[1];
    const auto entries = static_cast<Word>(array.dictionary->length);
    const Scalar type = field.scalar;
    for (int64_t i = 0; i < places.count; ++i) {
      const Word code = places[i] < 0 ? -1 : loadWord(codes, type, places[i]);
      if (places[i] >= 0 && code >= entries) refuse("the file is damaged: a code has no value");
      use(i, static_cast<int64_t>(code));
    }
  }

  std::string_view text(int64_t at) const {
    const auto bytes = [&](int buffer) { return static_cast<const char*>(array.buffers[buffer]); };
    if (field.kind == Text)
      return {bytes(field.width ? 1 : 2) + offset(at), static_cast<size_t>(offset(at + 1) - offset(at))};
    // A view has its length and then either the text, or the text's start, buffer and offset.
    constexpr size_t kMostInView = 12;
    const auto part = [&](int index) { return load<int32_t>(array.buffers[1], 4 * at + index); };
    const size_t length = part(0);
    return {length <= kMostInView ? bytes(1) + 16 * at + 4 : bytes(2 + part(2)) + part(3), length};
  }

  /// From positions among its items to those in its buffers, which may then be listed in `list`.
  Places locate(Places places, Positions& list) const {
    const void* valid = field.kind != Null && array.null_count != 0 ? array.buffers[0] : nullptr;
    if (field.kind != Null && !valid && (!places.listed || array.offset == 0)) {
      return {places.first + array.offset, places.count, places.listed};
    }
    list.assign(places.count, -1);
    for (int64_t i = 0; field.kind != Null && i < places.count; ++i) {
      const int64_t at = places[i] + array.offset;
      if (places[i] >= 0 && (!valid || loadBit(valid, at))) list[i] = at;
    }
    return {0, places.count, list.data()};
  }
};

class Importer {
 public:
  Importer(const Layout& array, Role role, Codebooks* codebooks = nullptr)
      : array_(array), role_(role), codebooks_(codebooks), items_(array) {}

  rt::HostValue run(Column table, Places rows) && {
    const Layout& item = array_.parts[0];
    if (role_ == Role::Named || role_ == Role::InOrder) {
      add(item, "", table, rows);
    } else {
      rows.first += table.array.offset;
      role_ == Role::Item ? addChild(item, "", table.child(0), rows) : addMatrix(item, table, rows);
    }
    return std::move(items_).take(rows.count);
  }

  rt::HostValue runColumn(Column column, Places rows) && {
    add(array_.parts[0], "", column, rows);
    return std::move(items_).take(rows.count);
  }

 private:
  void addChild(const Layout& part, const std::string& name, Column column, Places places) {
    withContext("column " + cite(column.field.name), [&] { add(part, name, column, places); });
  }

  /// `name` is that of the record's field that `part` is, if any.
  void add(const Layout& part, const std::string& name, Column column, Places among) {
    const Field& field = column.field;
    if (field.kind == Other) misfit(part, field);
    Positions list;
    const Places places = column.locate(among, list);
    if (field.kind == Dictionary) return addCoded(part, name, column, places);
    if (part.isScalar()) return addScalars(part, name, column, places);
    if (part.isBytes() && (field.holdsText() || (part.isText() && field.kind != List)))
      return addTexts(part, name, column, places);
    if (part.isArray()) return addLists(part, name, column, places);
    const bool byName = part.isRecord() && role_ != Role::InOrder;
    if (field.kind != Struct || (!byName && field.children.size() != part.parts.size())) misfit(part, field);
    for (size_t i = 0; i < part.parts.size(); ++i) {
      const std::string own = part.isRecord() ? part.type.names[i] : "";
      addChild(part.parts[i], own, column.child(byName ? field.find(own) : i), places);
    }
  }

  void addCoded(const Layout& part, const std::string& name, Column column, Places places) {
    if (codebooks_ && codebooks_->contains(part.leaf))
      return addCodes(part, name, column, places, codebooks_->at(part.leaf));
    Positions codes(places.count);
    column.forEachCode(places, [&](int64_t i, int64_t code) { codes[i] = code; });
    add(part, name, column.dictionary(), {0, places.count, codes.data()});
  }

  /// Each batch may have a dictionary of its own.
  [[gnu::flatten]] void addCodes(const Layout& part, const std::string& name, Column column, Places places,
                                 Codebook& common) {
    static_assert(driver::kCodeType == Scalar::U32);
    const Column texts = column.dictionary();
    std::vector<uint32_t> translations(texts.array.length + 1, UINT32_MAX);
    auto* to = reinterpret_cast<uint32_t*>(items_.extend(part, places.count));
    column.forEachCode(places, [&](int64_t i, int64_t code) {
      uint32_t& translation = translations[code + 1];
      if (translation == UINT32_MAX) translation = translate(name, texts, code, common);
      to[i] = translation;
    });
  }

  [[gnu::noinline]] static uint32_t translate(const std::string& name, Column texts, int64_t code, Codebook& common) {
    Positions list;
    const int64_t at = texts.locate({0, 1, &code}, list)[0];
    if (at < 0 && !common.text.filler) refuse("{}", explainMissing(name, common.text));
    return common.codeOf(at < 0 ? common.text.filler->text : texts.text(at));
  }

  void addScalars(const Layout& part, const std::string& name, Column column, Places places) {
    const Field& field = column.field;
    if (mayServe(field, part.type)) {
      if (!convertNumbers(field, column.array.buffers[1], places, part.type, items_.extend(part, places.count)))
        missing(part, name);
      return;
    }
    if (field.kind != Null && !(part.type.isTime() && field.holdsText())) misfit(part, field);
    for (int64_t i = 0; i < places.count; ++i) {
      const std::optional<Word> word =
          places[i] < 0 ? part.type.wordIfMissing() : parseTime(part.type.time, column.text(places[i]));
      if (!word && places[i] < 0) missing(part, name);
      if (!word) refuse("expected `{}`, found {}", toString(part.type), cite(column.text(places[i])));
      items_.addWord(part, *word);
    }
  }

  [[gnu::flatten]] void addTexts(const Layout& part, const std::string& name, Column column, Places places) {
    const Field& field = column.field;
    const bool isText = field.holdsText();
    if (!isText && field.kind != Null && field.kind != Moment) misfit(part, field);
    for (int64_t i = 0; i < places.count; ++i) {
      if (const int64_t at = places[i]; at >= 0 && isText) {
        items_.addText(part, column.text(at));
      } else if (at >= 0) {
        items_.addText(part, textOf(field, column.array.buffers[1], at));
      } else {
        part.type.filler ? items_.addText(part, part.type.filler->text) : missing(part, name);
      }
    }
  }

  void addLists(const Layout& part, const std::string& name, Column column, Places places) {
    if (column.field.kind != List) misfit(part, column.field);
    Positions inner;
    int64_t count = 0;
    for (int64_t i = 0; i < places.count; ++i) {
      if (places[i] < 0 && !part.type.filler) missing(part, name);
      const int64_t begin = places[i] < 0 ? 0 : column.offset(places[i]);
      const int64_t end = places[i] < 0 ? 0 : column.offset(places[i] + 1);
      items_.addRow(part, end - begin);
      count += end - begin;
      for (int64_t at = begin; places.listed && at < end; ++at) inner.push_back(at);
    }
    const bool isRun = !places.listed && count > 0;
    add(part.parts[0], "", column.child(0),
        isRun ? Places{column.offset(places.first), count} : Places{0, count, inner.data()});
  }

  void addMatrix(const Layout& row, Column table, Places rows) {
    const Layout& cell = row.parts[0];
    const int64_t width = table.array.n_children, itemBytes = bytesOf(cell.type.scalar);
    std::byte* cells = items_.extend(cell, rows.count * width);
    const rt::Type type = arrayType(cell.type);
    const Layout layout(type);
    for (int64_t i = 0; i < width; ++i) {
      Importer one(layout, Role::Item);
      one.addChild(layout.parts[0], "", table.child(i), rows);
      const auto items = std::get<rt::HostColumn>(std::move(one.items_).take(rows.count)[1]);
      for (int64_t at = 0; at < rows.count; ++at) {
        std::memcpy(cells + (at * width + i) * itemBytes, items.data + at * itemBytes, itemBytes);
      }
    }
    for (int64_t at = 0; at < rows.count; ++at) items_.addRow(row, width);
  }

  [[noreturn, gnu::noinline]] static void misfit(const Layout& part, const Field& field) {
    refuse("expected `{}`, found {}", toString(part.type), field.describe());
  }

  [[noreturn, gnu::noinline]] static void missing(const Layout& part, const std::string& name) {
    refuse("{}", explainMissing(name, part.type));
  }

  const Layout& array_;
  Role role_;
  Codebooks* codebooks_;
  ArrayBuilder items_;
};

/// Finds the row of a failure by halving, which spares each step of an import from keeping it.
rt::HostValue importNamingRow(int64_t rows, int64_t firstNumber, const std::function<rt::HostValue(Places)>& import) {
  try {
    return import({0, rows});
  } catch (const rt::Error&) {
    // What fails for no rows is the type's fault.
    import({0, 0});
    int64_t first = 0;
    while (rows > 1) {
      const int64_t half = rows / 2;
      try {
        import({first, half});
        first += half, rows -= half;
      } catch (const rt::Error&) {
        rows = half;
      }
    }
    withContext(fmt::format("row {}", firstNumber + first), [&] { import({first, 1}); });
    throw;
  }
}

}  // namespace

Selection select(const Field& table, const Layout& item, const std::string& name) {
  std::vector<int> columns;
  if (item.isRecord()) {
    for (const std::string& field : item.type.names) columns.push_back(static_cast<int>(table.find(field)));
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
    return {Role::Named, columns};
  }
  for (int i = 0; i < std::ssize(table.children); ++i) {
    // pandas keeps an index that has no name so.
    if (!table.children[i].name.starts_with("__index_level_")) columns.push_back(i);
  }
  if (item.type.kind == rt::Type::Kind::Tuple) {
    if (columns.size() == item.parts.size()) return {Role::Named, columns};
    refuse("the table has {} columns, but `{}` takes {}", columns.size(), toString(item.type), item.parts.size());
  }
  const auto isNumber = [&](int column) { return mayServe(table.children[column], item.parts[0].type); };
  if (item.isFlatArray() && !item.isText() && !columns.empty() && std::ranges::all_of(columns, isNumber))
    return {Role::Row, columns};
  return {Role::Item, columns.size() == 1 ? columns : std::vector{static_cast<int>(table.find(name))}};
}

rt::HostValue importBatch(const Layout& array, Role role, const Field& table, const ArrowArray& batch, int64_t firstRow,
                          Codebooks& codebooks) {
  return importNamingRow(batch.length, firstRow + 1,
                         [&](Places rows) { return Importer(array, role, &codebooks).run({table, batch}, rows); });
}

rt::HostValue importColumn(const Layout& array, const Field& field, const ArrowArray& column) {
  return importNamingRow(column.length, 0,
                         [&](Places rows) { return Importer(array, Role::Item).runColumn({field, column}, rows); });
}

}  // namespace pipec::data::arrow
