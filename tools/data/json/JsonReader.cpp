// Reads events rather than a document: only they carry a number's digits, and a large file needs no tree.
#include "tools/data/json/JsonReader.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "runtime/values/Calendar.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Missing.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/Number.h"

namespace pipec::data {
namespace {

using nlohmann::json;

/// What JSON has no number for, as we, R or Java spell it.
std::optional<double> floatNamed(std::string_view name) {
  const std::string lower = lowerCase(name);
  return isNonFiniteName(lower) || lower == "infinity" || lower == "-infinity" ? std::optional(std::stod(lower))
                                                                               : std::nullopt;
}

class JsonReader final : public json::json_sax_t {
 public:
  JsonReader(const rt::Type& type, const JsonText& text, JsonForm form)
      : text_(text), isLines_(form == JsonForm::Lines), root_(type), value_(root_.endLeaf), columns_(root_.endLeaf) {
    startOffsets(root_);
  }

  rt::HostValue finish() && {
    std::vector<rt::Leaf> leaves = leavesOf(root_.type);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].column) value_[i] = columnOf(std::move(columns_[i]), bytesOf(leaves[i].scalar));
    }
    return std::move(value_);
  }

  bool null() override {
    return take([&](const Layout& layout) { putMissing(layout, "null"); });
  }

  bool binary(binary_t&) override { return false; }
  // Only a number with a minus sign comes here, so zero is `-0`.
  bool number_integer(int64_t value) override { return number(value == 0 ? "-0" : std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return number(std::to_string(value)); }
  bool number_float(double, const std::string& decimal) override { return number(decimal); }

  bool boolean(bool value) override {
    return take([&](const Layout& layout) {
      // Truth values with gaps are inferred as such floats.
      if (layout.type.filler && isFloat(layout.type.scalar))
        return put(layout, layout.type.scalar, encodeFloat(layout.type.scalar, value));
      if (!layout.isScalar() || layout.type.scalar != Scalar::Bool) mismatch(layout, value ? "true" : "false");
      put(layout, Scalar::Bool, value);
    });
  }

  bool string(std::string& text) override {
    return take([&](const Layout& layout) {
      if (layout.isBytes()) return putText(layout, text);
      const rt::Type& type = layout.type;
      std::optional<Word> word = type.isTime() ? parseTime(type.time, text) : std::nullopt;
      if (const auto real = isFloat(type.scalar) ? floatNamed(text) : std::nullopt)
        word = encodeFloat(type.scalar, *real);
      if (word) return put(layout, type.scalar, *word);
      if (text == "NA" || text == "NaT") return putMissing(layout, cite(text));
      mismatch(layout, type.isTime() ? cite(text) + kHowTimesLook : "a string");
    });
  }

  bool start_array(size_t) override { return start(/*isObject=*/false); }
  bool start_object(size_t) override { return start(/*isObject=*/true); }
  bool end_array() override { return end(); }
  bool end_object() override { return end(); }

  bool key(std::string& name) override {
    if (skippedDepth_ > 0) return true;
    Open& object = open_.back();
    if (object.role == Role::Items) {
      // As pandas does, an object may number its items. If the first key is not 0, it may name a table's columns.
      const Layout& array = *object.layout;
      if (name == std::to_string(object.items)) return true;
      if (object.items > 0 || !array.parts[0].isRecord()) mismatch(*close().layout, "an object");
      object = {.role = Role::Columns,
                .layout = &array,
                .givenBy = std::vector<const std::string*>(array.parts[0].parts.size())};
    }
    if (object.role == Role::Column) {
      object.labels = object.labels * 31 + std::hash<std::string>()(name);
    } else {
      findField(object, name);
    }
    return true;
  }

  bool parse_error(size_t, const std::string&, const json::exception& error) override { refuseJson(error, text_); }

 private:
  static constexpr char kHowTimesLook[] = " in place of a string like \"2024-01-05\" or \"2024-01-05T10:30:00Z\"";
  static constexpr size_t kSkipped = SIZE_MAX;

  /// What an array or object stands for. A table may be an object of `Columns`, each an array or an object by label.
  enum class Role : uint8_t { Items, Tuple, Record, Columns, Column };

  struct Open {
    Role role;
    const Layout* layout;  ///< For a column, that of its items.
    size_t items = 0;
    size_t field = kSkipped;
    std::vector<const std::string*> givenBy;               ///< For each field, its key so far.
    size_t labels = 0;                                     ///< A hash of a column's.
    std::optional<std::pair<size_t, size_t>> firstColumn;  ///< Its `items` and `labels`.

    const Layout& record() const { return role == Role::Columns ? layout->parts[0] : *layout; }
  };

  /// What the value that is starting must be. Null if the script does not name it.
  const Layout* next() {
    if (skippedDepth_ > 0) return nullptr;
    if (open_.empty()) return &root_;
    Open& parent = open_.back();
    const size_t position = parent.items++;
    if (parent.role == Role::Items) return &parent.layout->parts[0];
    if (parent.role == Role::Column) return parent.layout;
    if (parent.role != Role::Tuple) return parent.field == kSkipped ? nullptr : &parent.record().parts[parent.field];
    if (position == parent.layout->parts.size()) mismatch(*close().layout, "too many items");
    return &parent.layout->parts[position];
  }

  bool isAmongColumns() const { return !open_.empty() && open_.back().role == Role::Columns; }

  /// For a value without parts.
  bool take(const auto& read) {
    const Layout* layout = next();
    if (layout && isAmongColumns())
      mismatch(*close().layout, "one object, which as a row belongs in `[]` or a .jsonl file,");
    if (layout) read(*layout);
    return true;
  }

  bool number(std::string_view decimal) {
    return take([&](const Layout& layout) {
      if (layout.type.isTime()) mismatch(layout, std::string(decimal) + kHowTimesLook);
      const std::optional<Word> word = layout.isScalar() ? parseNumber(layout.type.scalar, decimal) : std::nullopt;
      if (!word) mismatch(layout, decimal);
      put(layout, layout.type.scalar, *word);
    });
  }

  bool start(bool isObject) {
    const Layout* layout = next();
    if (!layout) {
      ++skippedDepth_;
    } else if (isAmongColumns()) {
      open_.push_back({Role::Column, layout});
    } else if (layout->isArray() && !(isObject && layout->isText())) {
      open_.push_back({Role::Items, layout});
    } else if (layout->isScalar() || layout->isRecord() != isObject) {
      mismatch(*layout, isObject ? "an object" : "an array");
    } else {
      open_.push_back({.role = isObject ? Role::Record : Role::Tuple,
                       .layout = layout,
                       .givenBy = std::vector<const std::string*>(layout->parts.size())});
    }
    return true;
  }

  bool end() {
    if (skippedDepth_ > 0) {
      --skippedDepth_;
      return true;
    }
    const Open closed = close();
    const Layout& layout = *closed.layout;
    switch (closed.role) {
      case Role::Items: endArray(layout, closed.items); break;
      case Role::Tuple:
        if (closed.items < layout.parts.size()) mismatch(layout, "too few items");
        break;
      case Role::Record: fillAbsent(closed, 1); break;
      case Role::Columns:
        if (!closed.firstColumn) mismatch(layout, "an object with none of those columns");
        fillAbsent(closed, closed.firstColumn->first);
        endArray(layout, closed.firstColumn->first);
        break;
      case Role::Column: {
        const std::pair own(closed.items, closed.labels);
        if (std::exchange(open_.back().firstColumn, own).value_or(own) != own) fail("the columns have different rows");
      }
    }
    return true;
  }

  Open close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  /// A key that differs from a field's name serves it only in an object that lacks the name itself.
  void findField(Open& object, const std::string& key) {
    const std::vector<std::string>& names = object.record().type.names;
    object.field = std::ranges::find(names, key) - names.begin();
    const std::string* spelling = names.data() + object.field;
    if (object.field == names.size()) {
      const auto [entry, isNew] = looseKeys_[&object.record()].try_emplace(key, kSkipped);
      spelling = &entry->first;
      for (size_t i = 0; isNew && i < names.size(); ++i) {
        if (findName({spelling, 1}, names[i]).empty() || object.givenBy[i] == &names[i]) continue;
        if (!text_.hasKeyAhead(names[i])) entry->second = i;
      }
      object.field = entry->second;
      if (object.field == kSkipped) return;
    }
    if (const std::string* earlier = std::exchange(object.givenBy[object.field], spelling)) {
      fail(earlier == spelling ? "the field is given twice"
                               : fmt::format("the field could be {} or {}", cite(*earlier), cite(key)));
    }
  }

  void fillAbsent(const Open& object, size_t rows) {
    const Layout& record = object.record();
    for (size_t i = 0; i < record.parts.size(); ++i) {
      if (object.givenBy[i]) continue;
      const std::string& name = record.type.names[i];
      const Layout& field = record.parts[i];
      if (!field.type.filler) fail(fmt::format("field `{}` is missing", name), hintFor(name, field));
      for (size_t row = 0; row < rows; ++row) putMissing(field, "");
    }
  }

  void putMissing(const Layout& layout, std::string_view found) {
    if (layout.isArray() && layout.type.filler) return putText(layout, layout.type.filler->text);
    if (const std::optional<Word> word = layout.type.wordIfMissing()) return put(layout, layout.type.scalar, *word);
    auto owner = open_.rbegin();
    if (owner != open_.rend() && owner->role == Role::Column) ++owner;
    const bool isField = owner != open_.rend() && owner->field != kSkipped;
    mismatch(layout, found, hintFor(isField ? owner->record().type.names[owner->field] : "", layout));
  }

  static std::string hintFor(const std::string& name, const Layout& field) {
    return field.isScalar() || field.isArray() ? "; " + howToAllowMissing(name, field.type) : "";
  }

  void putText(const Layout& layout, std::string_view text) {
    host::Buffer<char>& bytes = columns_[layout.parts[0].leaf];
    bytes.insert(bytes.end(), text.begin(), text.end());
    endArray(layout, text.size());
  }

  void startOffsets(const Layout& layout) {
    if (layout.hasOffsets()) put(layout, Scalar::I64, 0);
    for (const Layout& part : layout.parts) startOffsets(part);
  }

  void endArray(const Layout& layout, Word items) {
    if (!layout.hasOffsets()) {
      const Word width = lengths_.try_emplace(layout.leaf, items).first->second;
      if (items != width)
        fail(fmt::format("`{}` needs rows of one length, but after one of {} comes one of {}", toString(root_.type),
                         width, items));
      value_[layout.leaf] = items;
      return;
    }
    Word start = 0;
    std::memcpy(&start, &columns_[layout.leaf].end()[-int{sizeof start}], sizeof start);
    put(layout, Scalar::I64, start + items);
  }

  void put(const Layout& layout, Scalar type, Word word) {
    if (!layout.inArray) {
      value_[layout.leaf] = word;
      return;
    }
    const auto* bytes = reinterpret_cast<const char*>(&word);
    columns_[layout.leaf].insert(columns_[layout.leaf].end(), bytes, bytes + bytesOf(type));
  }

  [[noreturn]] void mismatch(const Layout& layout, std::string_view found, std::string_view hint = "") const {
    fail(fmt::format("expected `{}`, found {}", toString(layout.type), found), hint);
  }

  [[noreturn]] void fail(std::string_view message, std::string_view hint = "") const {
    std::string path;
    for (const Open& parent : open_ | std::views::drop(isLines_)) {
      path += parent.field != kSkipped ? '.' + parent.record().type.names[parent.field]
                                       : fmt::format("[{}]", parent.items - 1);
    }
    const int64_t line = text_.place().line;
    refuse("{}{}{}{}{}", line > 1 || isLines_ ? fmt::format("line {}: ", line) : "", message,
           path.empty() ? "" : " at ", path, hint);
  }

  const JsonText& text_;
  bool isLines_;
  Layout root_;
  rt::HostValue value_;
  std::vector<host::Buffer<char>> columns_;
  std::map<size_t, Word> lengths_;  ///< By leaf: of the first array, where all must agree.
  std::vector<Open> open_;
  int64_t skippedDepth_ = 0;
  /// For each record, the field of each key that is not a field's very name.
  std::map<const Layout*, std::unordered_map<std::string, size_t>> looseKeys_;
};

}  // namespace

bool isJson(std::string_view text) {
  JsonText strict(text, JsonForm::Value);
  return json::accept(strict.begin(), strict.end());
}

void refuseJson(const std::exception& error, const JsonText& text) {
  // The library starts with a code of its own, and perhaps with a place in what it was given.
  std::string_view message = error.what();
  message.remove_prefix(message.find("] ") + 2);
  if (message.starts_with("parse error")) message.remove_prefix(message.find(": ") + 2);
  const auto [line, column] = text.place();
  refuse("line {}, column {}: JSON {}", line, column, message);
}

rt::HostValue readJson(const rt::Type& type, std::string_view text, JsonForm form, size_t start) {
  if (form == JsonForm::Value && type.kind == rt::Type::Kind::Array) form = JsonText::formOf(text);
  JsonText strict(text, form, start);
  JsonReader reader(type, strict, form);
  json::sax_parse(strict.begin(), strict.end(), &reader);
  return std::move(reader).finish();
}

}  // namespace pipec::data
