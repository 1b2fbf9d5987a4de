#include "tools/data/print/Printer.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/values/Calendar.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {

void print(std::FILE* file, const rt::Type& type, const rt::HostValue& value, Notation notation) {
  printPart(sinkOf(file), Layout(type), value, 0, notation);
}

TextSink sinkOf(std::FILE* file) {
  return [file](std::string_view text) { std::fwrite(text.data(), 1, text.size(), file); };
}

void printPart(const TextSink& put, const Layout& part, const rt::HostValue& value, int64_t index, Notation notation) {
  if (part.isText()) return put(quote(part.text(value, index)));
  if (part.isScalar()) {
    const Scalar type = part.type.scalar;
    const Word word = part.word(value, index);
    const bool isNumeral = !part.type.isTime() && (!isFloat(type) || std::isfinite(decodeFloat(type, word)));
    const std::string text = formatScalar(part.type, word);
    return put(notation == Notation::Json && !isNumeral ? '"' + text + '"' : text);
  }
  if (part.isArray()) {
    const auto [begin, end] = part.bounds(value, index);
    const auto printItem = [&](int64_t i) { printPart(put, part.parts[0], value, begin + i, notation); };
    return printList(put, end - begin, notation, std::cref(printItem));
  }
  const auto printField = [&](const Layout& field) { printPart(put, field, value, index, notation); };
  printFields(put, part, notation, std::cref(printField));
}

void printFields(const TextSink& put, const Layout& layout, Notation notation,
                 const std::function<void(const Layout& field)>& printField) {
  const bool json = notation == Notation::Json;
  const std::string_view brackets = layout.isRecord() ? "{}" : json ? "[]" : "()";
  put(brackets.substr(0, 1));
  for (size_t i = 0; i < layout.parts.size(); ++i) {
    if (i > 0) put(", ");
    // Field names are identifiers, so they need no escapes.
    if (layout.isRecord()) put(json ? '"' + layout.type.names[i] + "\": " : layout.type.names[i] + ": ");
    printField(layout.parts[i]);
  }
  put(brackets.substr(1));
}

void printList(const TextSink& put, int64_t items, Notation notation, const std::function<void(int64_t)>& printItem) {
  const bool abridged = notation == Notation::Script && items > kMaxItemsShown;
  put("[");
  for (int64_t i = 0; i < items; ++i) {
    if (i > 0) put(", ");
    if (abridged && i == kItemsAtEachEnd) {
      put("..., ");
      i = items - kItemsAtEachEnd;
    }
    printItem(i);
  }
  put(abridged ? fmt::format("] ({} items)", items) : "]");
}

std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

host::Bytes textOf(const rt::HostValue& value) { return Layout(textType()).text(value, 0); }

}  // namespace pipec::data
