#include "tools/pipec/repl/Display.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/check/notebook/Preview.h"
#include "compiler/syntax/Utf8.h"
#include "runtime/values/Calendar.h"
#include "tools/data/print/Printer.h"
#include "tools/data/values/Layout.h"
#include "tools/pipec/repl/Grid.h"

namespace pipec::cli {
namespace {

using data::Layout;
using Kind = rt::Type::Kind;

bool standsForArray(const rt::Type& type) {
  return type.names.size() == 2 && type.names[0] == checker::kPreviewLength && type.parts[0].kind == Kind::Scalar &&
         !type.parts[1].parts.empty();
}

bool standsForText(const rt::Type& type) { return standsForArray(type) && type.names[1] == checker::kPreviewText; }

const rt::Type& itemOf(const rt::Type& type) { return type.parts[1].parts[0]; }

bool isTable(const rt::Type& type) {
  return standsForArray(type) && itemOf(type).kind == Kind::Record && !standsForArray(itemOf(type));
}

rt::Type originalOf(rt::Type type) {
  if (standsForText(type)) return {.kind = Kind::Text, .parts = {{.scalar = Scalar::U8}}};
  if (standsForArray(type)) return {.kind = Kind::Array, .parts = {originalOf(itemOf(type))}};
  for (rt::Type& part : type.parts) part = originalOf(part);
  return type;
}

/// One value among all those of its kind in the preview.
struct Item {
  const Layout* layout;
  int64_t index;

  Item field(size_t position) const { return {&layout->parts[position], index}; }
};

struct Excerpt {
  int64_t length;
  std::vector<Item> items;
  int64_t beforeGap;

  int64_t missing() const { return length - std::ssize(items); }
};

class Formatter {
 public:
  explicit Formatter(const rt::HostValue& value) : value_(value) {}

  Excerpt excerptOf(Item array) const {
    Excerpt excerpt{static_cast<int64_t>(array.field(0).layout->word(value_, array.index)), {}, 0};
    const Layout& shown = array.layout->parts[1];
    if (shown.isArray()) {
      const auto [begin, end] = shown.bounds(value_, array.index);
      for (int64_t i = begin; i < end; ++i) excerpt.items.push_back({&shown.parts.front(), i});
      excerpt.beforeGap = (end - begin) / 2;
    } else {
      excerpt.beforeGap = std::min(excerpt.length, std::ssize(shown.parts));
      for (int64_t i = 0; i < excerpt.beforeGap; ++i) excerpt.items.push_back(array.field(1).field(i));
    }
    return excerpt;
  }

  std::string textOf(Item text) const {
    const Excerpt excerpt = excerptOf(text);
    std::string bytes;
    for (const Item piece : excerpt.items) {
      const Word word = piece.layout->word(value_, piece.index);
      bytes.append(reinterpret_cast<const char*>(&word), bytesOf(piece.layout->type.scalar));
    }
    if (excerpt.length <= std::ssize(bytes)) return bytes.substr(0, excerpt.length);
    // The cut may have fallen inside the last character.
    while (!bytes.empty() && utf8::continues(bytes.back())) bytes.pop_back();
    if (!bytes.empty()) bytes.pop_back();
    return bytes.append(kGap);
  }

  std::string inlined(Item item) const {
    const rt::Type& type = item.layout->type;
    if (item.layout->isScalar()) return formatScalar(type, item.layout->word(value_, item.index));
    if (standsForText(type)) return data::quote(textOf(item));
    if (standsForArray(type)) return list(excerptOf(item));
    Cells fields = fieldsOf(item);
    if (!item.layout->isRecord()) return fmt::format("({})", fmt::join(fields, ", "));
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = type.names[i] + ": " + fields[i];
    return fmt::format("{{{}}}", fmt::join(fields, ", "));
  }

  /// The lengths of the arrays that lack items, outside any other array.
  std::vector<int64_t> abridgedLengths(Item item) const {
    std::vector<int64_t> lengths;
    if (standsForArray(item.layout->type)) {
      if (const Excerpt excerpt = excerptOf(item); excerpt.missing() > 0) lengths.push_back(excerpt.length);
      return lengths;
    }
    for (size_t i = 0; i < item.layout->parts.size(); ++i) {
      std::ranges::copy(abridgedLengths(item.field(i)), std::back_inserter(lengths));
    }
    return lengths;
  }

  std::string table(const rt::Type& record, const Excerpt& excerpt) const {
    std::vector<Cells> rows{record.names};
    rows[0].emplace(rows[0].begin());
    std::vector<bool> isNumeric{true};
    for (const rt::Type& field : record.parts) isNumeric.push_back(field.kind == Kind::Scalar);
    for (int64_t i = 0; i < std::ssize(excerpt.items); ++i) {
      if (i == excerpt.beforeGap && excerpt.missing() > 0) rows.push_back({std::string(kGap)});
      Cells& row = rows.emplace_back(fieldsOf(excerpt.items[i]));
      row.insert(row.begin(), std::to_string(i < excerpt.beforeGap ? i : i + excerpt.missing()));
    }
    return aligned(std::move(rows), std::move(isNumeric));
  }

 private:
  Cells fieldsOf(Item item) const {
    Cells fields;
    for (size_t i = 0; i < item.layout->parts.size(); ++i) fields.push_back(inlined(item.field(i)));
    return fields;
  }

  std::string list(const Excerpt& excerpt) const {
    Cells items;
    for (const Item item : excerpt.items) items.push_back(inlined(item));
    if (excerpt.missing() > 0) items.emplace(items.begin() + excerpt.beforeGap, kGap);
    return fmt::format("[{}]", fmt::join(items, ", "));
  }

  const rt::HostValue& value_;
};

}  // namespace

std::string display(std::string_view name, const rt::Type& previewType, const rt::HostValue& preview) {
  const Layout layout(previewType);
  const Item whole{&layout, 0};
  const Formatter formatter(preview);
  const bool isText = standsForText(previewType);
  const auto footer = [&](const std::vector<int64_t>& lengths) {
    const std::string counts =
        fmt::format(", {} {}{}", fmt::join(lengths, " and "), isText ? "byte" : "item", lengths.back() == 1 ? "" : "s");
    return fmt::format("# {}{}\n", cutToScreen(toString(originalOf(previewType)), 2 + counts.size()), counts);
  };
  if (isTable(previewType)) {
    const Excerpt rows = formatter.excerptOf(whole);
    return (name.empty() ? "" : fmt::format("{} =\n", name)) + formatter.table(itemOf(previewType), rows) +
           footer({rows.length});
  }
  std::string text = isText && name.empty() ? formatter.textOf(whole) : formatter.inlined(whole);
  if (!name.empty()) text = fmt::format("{} = {}", name, text);
  const std::vector<int64_t> lengths = formatter.abridgedLengths(whole);
  return lengths.empty() ? text + '\n' : text + "  " + footer(lengths);
}

}  // namespace pipec::cli
